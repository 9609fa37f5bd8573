#include "io/foreign/root_events.hpp"

#include <fmt/format.h>

#include <optional>

#include "core/input_error.hpp"
#include "io/file/python_tool.hpp"

namespace fedreco::io {
namespace {

// For each event, the pipe carries its ids and its number of fragments, then each fragment's FED id, size and bytes.
class EventPipe {
 public:
  EventPipe(const InputFile& file, const std::string& branch)
      : tool_(python_with_uproot(), "fedreco._root_events", {file.path(), branch}) {}

  std::optional<daq::RawEvent> next() {
    daq::RawEvent event;
    daq::EventHeader& ids = event.header;
    if (tool_.read(std::as_writable_bytes(std::span(&ids.event, 1))) == 0) return std::nullopt;
    read_values(ids.time, ids.orbit, ids.run, ids.lumi, ids.bx);
    std::uint32_t simulated = 0;
    std::uint32_t count = 0;
    read_values(simulated, count);
    ids.simulated = simulated != 0;
    if (count > daq::event_fragments_limit)
      refuse(fmt::format("has more than the limit of {} fragments", daq::event_fragments_limit));
    for (std::size_t bytes = 0; event.fragments.size() < count;) {
      std::uint32_t fed = 0;
      std::uint32_t size = 0;
      read_values(fed, size);
      if (fed >= daq::fed_id_count && fed != no_fed)
        refuse(fmt::format("has data in slot {}, which is no FED id", fed));
      if (bytes += size; bytes > daq::event_bytes_limit)
        refuse(fmt::format("is over the limit of {} MiB", daq::event_bytes_limit >> 20U));
      event.fragments.push_back({static_cast<std::uint16_t>(fed), std::vector<std::byte>(size)});
      read(event.fragments.back().bytes);
      if (fed == no_fed) event.errors.push_back({no_fed, ErrorType::broken_fed_chain, no_detid, size});
    }
    ++index_;
    return event;
  }

 private:
  void read(std::span<std::byte> into) {
    if (tool_.read(into) < into.size()) throw std::runtime_error("the reader of ROOT files stopped within an event");
  }

  template <class... T>
  void read_values(T&... values) {
    (read(std::as_writable_bytes(std::span(&values, 1))), ...);
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(fmt::format("the event at index {} {}", index_, cause));
  }

  PythonTool tool_;
  std::size_t index_ = 0;
};

}  // namespace

const std::filesystem::path& python_with_uproot() {
  static const std::filesystem::path python = find_python("reading a ROOT file", {"uproot"});
  return python;
}

void read_root(const InputFile& file, const std::string& branch, const EventSink& sink) {
  EventPipe pipe(file, branch);
  while (auto event = naming(file.path(), [&] { return pipe.next(); })) sink(std::move(*event));
}

}  // namespace fedreco::io
