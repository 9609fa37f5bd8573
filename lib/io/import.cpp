#include "io/import.hpp"

#include <fmt/format.h>

#include "daq/tcds.hpp"
#include "io/json.hpp"
#include "io/pixeltrack_events.hpp"
#include "io/raw_writer.hpp"

namespace fedreco::io {
namespace {

enum class Container : std::uint8_t { frd, raw_bin };

Container identify(const InputFile& file) {
  if (file.starts_with("\x89HDF")) file.fail("this is an HDF5 file; import reads FRD files and raw.bin");
  if (file.starts_with("root")) file.fail("this is a ROOT file; import reads FRD files and raw.bin");
  if (file.starts_with("\x1F\x8B")) file.fail("this is a gzip file; unzip it first");
  // An FRD file with no file header starts with a version from 3 to 6, and so does a raw.bin with that many FEDs.
  const Fit frd = fit_as_frd(file);
  const Fit raw_bin = fit_as_raw_bin(file);
  if (frd == Fit::no && raw_bin == Fit::no) {
    file.fail(
        "this is neither an FRD file (event versions 3 to 6) nor a raw.bin, or it is truncated at its very start");
  }
  return frd > raw_bin ? Container::frd : Container::raw_bin;
}

void check_limits(const InputFile& file, std::size_t index, const daq::RawEvent& event) {
  if (event.fragments.size() > daq::event_fragments_limit) {
    file.fail(fmt::format("the event at index {} has more than the limit of {} fragments", index,
                          daq::event_fragments_limit));
  }
  for (const daq::RawFragment& fragment : event.fragments) {
    if (fragment.fed == no_fed || fragment.bytes.size() <= daq::fragment_bytes_limit) continue;
    file.fail(fmt::format("the event at index {} has {} bytes in FED {}, over the limit of {} MiB", index,
                          fragment.bytes.size(), fragment.fed, daq::fragment_bytes_limit >> 20U));
  }
}

}  // namespace

ImportTotals import_events(const ImportOptions& options) {
  options.output.check(options.inputs);
  // A mistyped last name should not come to light after hours.
  std::vector<Container> containers;
  for (const auto& path : options.inputs) containers.push_back(identify(InputFile(path)));

  RawWriter writer(options.output, options.assignment, options.deflate_level);
  ImportTotals totals;
  Json sources = Json::array();
  std::uint64_t unnamed_events = 0;
  for (std::size_t i = 0; i < options.inputs.size(); ++i) {
    const InputFile file(options.inputs[i]);
    const bool is_frd = containers[i] == Container::frd;
    std::size_t events = 0;
    (is_frd ? read_frd : read_raw_bin)(file, [&](daq::RawEvent event) {
      check_limits(file, events++, event);
      if (!is_frd) event.header = {.run = options.run, .lumi = 1, .event = ++unnamed_events};
      daq::record_framing_faults(event);
      daq::apply_tcds_record(event);
      writer.append(event);
      totals.fragments += event.fragments.size();
      totals.error_records += event.errors.size();
      for (const daq::RawFragment& fragment : event.fragments) totals.bytes += fragment.bytes.size();
    });
    totals.events += events;
    if (events == 0) totals.inputs_without_events.push_back(file.path());
    sources.push_back({{"path", file.path().string()},
                       {"container", is_frd ? "frd" : "pixeltrack"},
                       {"bytes", file.size()},
                       {"events", events}});
  }
  writer.publish("import", to_text({{"files", sources}}));
  return totals;
}

}  // namespace fedreco::io
