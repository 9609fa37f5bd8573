#include "io/import.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "daq/tcds.hpp"
#include "io/format.hpp"
#include "io/json.hpp"
#include "io/pixeltrack_events.hpp"
#include "io/raw_writer.hpp"
#include "io/root_events.hpp"

namespace fedreco::io {
namespace {

enum class Container : std::uint8_t { frd, raw_bin, root };
constexpr std::array container_names{"frd", "pixeltrack", "root"};

/// It starts with an INIT message, which names the release of CMSSW.
bool is_streamer(const InputFile& file) {
  constexpr std::size_t start = 48;
  return file.starts_with("\1") && file.holds(0, start) &&
         as_text(file.read(0, start, "its start")).find("CMSSW_") != std::string_view::npos;
}

Container identify(const InputFile& file) {
  if (file.starts_with("\x89HDF")) file.fail("this is an HDF5 file; import reads FRD files, ROOT files and raw.bin");
  if (file.starts_with("root")) {
    naming(file.path(), python_with_uproot);
    return Container::root;
  }
  if (file.starts_with("\x1F\x8B")) file.fail("this is a gzip file; unzip it first");
  if (is_streamer(file)) {
    file.fail(
        "this is a streamer file of CMS's trigger farm; take the RAW file that was repacked from it, or repack it "
        "with CMSSW (NewEventStreamFileReader to PoolOutputModule)");
  }
  // An FRD file with no file header starts with a version from 3 to 6, and so does a raw.bin with that many FEDs.
  const Fit frd = fit_as_frd(file);
  const Fit raw_bin = fit_as_raw_bin(file);
  if (frd == Fit::no && raw_bin == Fit::no) {
    file.fail(
        "this is neither an FRD file (event versions 3 to 6) nor a ROOT file nor a raw.bin, or it is truncated at its "
        "very start");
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

Json settings_of(const ImportOptions& options) {
  const daq::FedAssignment usual;
  Json assigned = Json::object();
  for (std::uint32_t fed = 0; fed < daq::fed_id_count; ++fed) {
    const daq::Detector detector = options.assignment.detector_of(fed);
    if (detector != usual.detector_of(fed)) assigned[std::string(daq::name(detector))].push_back(fed);
  }
  Json settings{{"run", options.run}, {"assign", assigned}};
  if (options.root_branch) settings["root_branch"] = *options.root_branch;
  if (options.from_simulate) settings["simulated"] = true;
  return settings;
}

/// One pass over the inputs. `reading` follows it, so that the caller knows which input an error is about.
ImportTotals import_all(const ImportOptions& options, std::span<const std::filesystem::path> inputs,
                        std::optional<std::size_t>& reading) {
  RawWriter writer(options.output, options.assignment, options.deflate_level);
  ImportTotals totals;
  Json sources = Json::array();
  std::uint64_t unnamed_events = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    reading = i;
    const InputFile file(inputs[i]);
    const Container container = identify(file);
    std::size_t events = 0;
    const EventSink store = [&](daq::RawEvent event) {
      check_limits(file, events++, event);
      daq::EventHeader& header = event.header;
      // Of ROOT files, only those of local runs have no lumi section.
      const bool is_from_edm = container == Container::root && header.lumi != 0;
      if (container == Container::root && !is_from_edm) header.lumi = 1;
      if (container == Container::raw_bin) header = {.run = options.run, .lumi = 1, .event = ++unnamed_events};
      daq::record_framing_faults(event);
      daq::apply_tcds_record(event, is_from_edm);
      header.simulated = header.simulated || options.from_simulate;
      writer.append(event);
      totals.fragments += event.fragments.size();
      totals.error_records += event.errors.size();
      for (const daq::RawFragment& fragment : event.fragments) totals.bytes += fragment.bytes.size();
      if (options.on_event) options.on_event();
    };
    if (container == Container::frd) read_frd(file, store);
    if (container == Container::raw_bin) read_raw_bin(file, store);
    if (container == Container::root) read_root(file, options.root_branch.value_or(""), store);
    totals.events += events;
    if (events == 0) totals.inputs_without_events.push_back(file.path());
    sources.push_back({{"path", file.path().string()},
                       {"container", container_names.at(static_cast<std::size_t>(container))},
                       {"bytes", file.size()},
                       {"events", events}});
  }
  reading.reset();
  writer.publish(options.from_simulate ? "simulate" : "import",
                 to_text({{"files", sources}, {"settings", settings_of(options)}}));
  totals.files_written = 1;
  return totals;
}

}  // namespace

void ImportTotals::add(const ImportTotals& more) {
  events += more.events;
  fragments += more.fragments;
  bytes += more.bytes;
  error_records += more.error_records;
  files_written += more.files_written;
  files_done_before += more.files_done_before;
  std::ranges::copy(more.inputs_without_events, std::back_inserter(inputs_without_events));
  std::ranges::copy(more.skipped, std::back_inserter(skipped));
}

void check_container(const std::filesystem::path& path) { identify(InputFile(path)); }

ImportTotals import_events(const ImportOptions& options) {
  options.output.check(options.inputs);
  ImportTotals totals;
  // A mistyped last name should not come to light after hours.
  std::vector<std::filesystem::path> inputs;
  for (const auto& path : options.inputs) {
    try {
      check_container(path);
      inputs.push_back(path);
    } catch (const InputError& error) {
      if (!options.skip_bad_files) throw;
      totals.skipped.emplace_back(error.what());
    }
  }
  // Events cannot be taken back, so a file that turns out bad costs another pass.
  while (totals.files_written == 0 && (!inputs.empty() || totals.skipped.empty())) {
    std::optional<std::size_t> reading;
    try {
      totals.add(import_all(options, inputs, reading));
    } catch (const InputError& error) {
      if (!options.skip_bad_files || !reading) throw;
      totals.skipped.emplace_back(error.what());
      inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(*reading));
    }
  }
  return totals;
}

bool is_imported(const ImportOptions& options) {
  namespace fs = std::filesystem;
  const fs::path& input = options.inputs.front();
  if (!fs::exists(options.output.path)) return false;
  try {
    const h5::File file = h5::File::open(options.output.path);
    expect_format(file, raw_format);
    const Json source = Json::parse(h5::find_attribute<std::string>(file.attributes("/"), "source").value_or(""));
    const Json& files = source.at("files");
    const fs::path name = files.at(0).at("path").get<std::string>();
    return files.size() == 1 && name.filename() == input.filename() &&
           files[0].at("bytes") == InputFile(input).size() && source.at("settings") == settings_of(options) &&
           fs::last_write_time(input) <= fs::last_write_time(options.output.path);
  } catch (const InputError&) {
    return false;
  } catch (const Json::exception&) {
    return false;
  }
}

}  // namespace fedreco::io
