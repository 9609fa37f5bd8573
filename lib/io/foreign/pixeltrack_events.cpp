#include "io/foreign/pixeltrack_events.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace fedreco::io {

Fit fit_as_raw_bin(const InputFile& file) {
  // Small numbers fit the layout by chance, so a file that ends early must also show a FED header.
  constexpr int events_probed = 256;
  bool has_header = false;
  bool has_fed = false;
  const auto broken = [&] { return has_header ? Fit::truncated : Fit::no; };
  std::uint64_t offset = 0;
  int event = 0;
  for (; event < events_probed && offset < file.size() && (!has_header || event < 2); ++event) {
    if (!file.holds(offset, 4)) return broken();
    const auto feds = file.read_value<std::uint32_t>(offset, "an event");
    offset += 4;
    if (feds > daq::event_fragments_limit) return broken();
    for (std::uint32_t i = 0; i < feds; ++i) {
      if (!file.holds(offset, 8)) return broken();
      const auto fed = file.read_value<std::uint32_t>(offset, "a FED");
      const auto size = file.read_value<std::uint32_t>(offset + 4, "a FED");
      offset += 8;
      if (size >= daq::word_bytes && file.holds(offset, daq::word_bytes)) {
        const daq::FedHeader header{file.read_value<std::uint64_t>(offset, "a FED")};
        has_header |= header.has_marker() && header.fed() == fed;
      }
      if (fed >= daq::fed_id_count || !file.holds(offset, size)) return broken();
      has_fed = true;
      offset += size;
    }
  }
  return has_fed || event < events_probed ? Fit::whole : Fit::no;
}

void read_raw_bin(const InputFile& file, const EventSink& sink) {
  std::uint64_t offset = 0;
  for (std::size_t index = 0; offset < file.size(); ++index) {
    const std::string name = fmt::format("the event at index {}", index);
    const auto next = [&] { return file.read_value<std::uint32_t>(std::exchange(offset, offset + 4), name); };
    const auto refuse = [&](const std::string& cause) {
      file.fail(fmt::format("{}, near byte {}: {}", name, offset, cause));
    };
    const std::uint32_t feds = next();
    if (feds > daq::event_fragments_limit) {
      refuse(fmt::format("it claims {} FEDs, over the limit of {}", feds, daq::event_fragments_limit));
    }
    daq::RawEvent event;
    for (std::size_t bytes = 0; event.fragments.size() < feds;) {
      const std::uint32_t fed = next();
      const std::uint32_t size = next();
      if (fed >= daq::fed_id_count) refuse(fmt::format("{} is not a FED id", fed));
      if (bytes += size; bytes > daq::event_bytes_limit) {
        refuse(fmt::format("FED {} claims {} bytes, which takes the event over the limit of {} MiB", fed, size,
                           daq::event_bytes_limit >> 20U));
      }
      event.fragments.push_back({static_cast<std::uint16_t>(fed), file.read(offset, size, name)});
      offset += size;
    }
    sink(std::move(event));
  }
}

std::vector<std::uint16_t> append_raw_bin(BinaryWriter& file, const daq::RawEvent& event) {
  std::vector<std::uint16_t> left_out;
  std::vector<std::byte> bytes;
  for (const daq::RawFragment& fragment : event.fragments) {
    if (fragment.fed == no_fed) {
      left_out.push_back(no_fed);
      continue;
    }
    append_value<std::uint32_t>(bytes, fragment.fed);
    append_value(bytes, static_cast<std::uint32_t>(fragment.bytes.size()));
    append_bytes(bytes, fragment.bytes);
  }
  const std::array count{static_cast<std::uint32_t>(event.fragments.size() - left_out.size())};
  file.write(bytes_of(count));
  file.write(bytes);
  return left_out;
}

}  // namespace fedreco::io
