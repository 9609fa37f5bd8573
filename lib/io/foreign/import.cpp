#include "io/foreign/import.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "daq/tcds.hpp"
#include "io/file/file_identity.hpp"
#include "io/foreign/pixeltrack_events.hpp"
#include "io/foreign/root_events.hpp"
#include "io/store/format.hpp"
#include "io/store/raw_writer.hpp"

namespace fedreco::io {
namespace {

enum class Container : std::uint8_t { frd, raw_bin, root };
constexpr std::array container_names{"frd", "pixeltrack", "root"};

/// A streamer file starts with an INIT message, which names the release of CMSSW.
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

/// Appends files to one raw file. If a file turns out to be bad, all its events are removed again.
class Importer {
 public:
  Importer(const Destination& output, const ImportOptions& options)
      : options_(options), writer_(output, options.assignment, options.deflate_level) {}

  /// Throws InputError. `seen` gets the sections of the events that could be read.
  ImportTotals append(const std::filesystem::path& path, Sections& seen) {
    const std::uint64_t unnamed_before = unnamed_events_;
    writer_.mark();
    try {
      return read(path, seen);
    } catch (const InputError&) {
      writer_.take_back();
      unnamed_events_ = unnamed_before;
      throw;
    }
  }

  [[nodiscard]] std::string content_id() const { return writer_.content_id(); }

  void publish(Lineage lineage) {
    lineage.add(not_picked_);
    writer_.publish(options_.from_simulate ? "simulate" : "import",
                    to_text({{"files", sources_}, {"settings", options_.settings()}}), lineage);
  }

 private:
  ImportTotals read(const std::filesystem::path& path, Sections& seen) {
    const std::string stamp = stamp_of(path);
    const InputFile file(path);
    const Container container = identify(file);
    const std::string checksum = checksum_of(file);
    ImportTotals totals;
    MissingFile rest{location_of(path), MissingFile::Cause::not_given, {}};
    const EventSink store = [&](daq::RawEvent event) {
      if (const auto cause = daq::exceeded_limit(event, totals.events + rest.events)) file.fail(*cause);
      daq::EventHeader& header = event.header;
      // Among ROOT files, only HCAL local runs have no lumi section.
      const bool is_from_edm = container == Container::root && header.lumi != 0;
      if (container == Container::root && !is_from_edm) header.lumi = 1;
      if (container == Container::raw_bin) header = {.run = options_.run, .lumi = 1, .event = ++unnamed_events_};
      daq::record_framing_faults(event);
      daq::apply_tcds_record(event, is_from_edm);
      header.simulated = header.simulated || options_.from_simulate;
      seen.add({header.run, header.lumi});
      if (options_.on_event) options_.on_event();
      if (options_.pick && !options_.pick->holds(EventId::of(header))) {
        rest.sections.add({header.run, header.lumi});
        ++rest.events;
        return;
      }
      writer_.append(event);
      ++totals.events;
      totals.fragments += event.fragments.size();
      totals.error_records += event.errors.size();
      for (const daq::RawFragment& fragment : event.fragments) totals.bytes += fragment.bytes.size();
    };
    if (container == Container::frd) read_frd(file, store);
    if (container == Container::raw_bin) read_raw_bin(file, store);
    if (container == Container::root) read_root(file, options_.root_branch.value_or(""), store);
    if (std::error_code ignored; std::filesystem::file_size(path, ignored) != file.size())
      file.fail("its size changed while it was read: import it when it is complete");
    // The other events count as a file of their own, so that their lumi sections are never listed as complete.
    if (rest.events > 0) not_picked_.add_missing(short_id(key_of(path) + " not picked"), rest);
    if (totals.events + rest.events == 0) totals.inputs_without_events.push_back(path);
    Json& source = sources_.emplace_back();
    put_path(source, "path", path);
    source.update({{"container", container_names.at(static_cast<std::size_t>(container))},
                   {"bytes", file.size()},
                   {"events", totals.events},
                   {"checksum", checksum},
                   {"stamp", stamp}});
    return totals;
  }

  const ImportOptions& options_;
  RawWriter writer_;
  Json sources_ = Json::array();
  Lineage not_picked_;
  std::uint64_t unnamed_events_ = 0;
};

/// The sections in the unread part of a bad file are known only from its name. The name is trusted if it agrees with
/// the events that could be read.
Sections sections_of_bad_file(const std::filesystem::path& path, const Sections& seen) {
  const Sections named = Sections::named_by(path);
  return seen.list().empty() || seen == named ? named : Sections::unknown();
}

}  // namespace

Json ImportOptions::settings() const {
  const daq::FedAssignment usual;
  Json assigned = Json::object();
  for (std::uint32_t fed = 0; fed < daq::fed_id_count; ++fed) {
    const std::optional<daq::Detector> detector = assignment.detector_of_id(fed);
    if (detector && detector != usual.detector_of_id(fed)) assigned[std::string(daq::name(*detector))].push_back(fed);
  }
  Json settings{{"run", run}, {"assign", assigned}};
  if (root_branch) settings["root_branch"] = *root_branch;
  if (from_simulate) settings["simulated"] = true;
  if (pick) settings["pick"] = pick->text();
  return settings;
}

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

ImportTotals import_events(const Paths& inputs, const Destination& output, const ImportOptions& options,
                           Lineage lineage) {
  output.check(inputs);
  // All inputs are checked first, so that a mistyped name at the end of the list is not found only after hours.
  if (!options.skip_bad_files && inputs.size() > 1) std::ranges::for_each(inputs, check_container);
  Importer importer(output, options);
  ImportTotals totals;
  for (const std::filesystem::path& path : inputs) {
    Sections seen;
    try {
      totals.add(importer.append(path, seen));
      lineage.add_source(key_of(path));
    } catch (const InputError& error) {
      const MissingFile lost{location_of(path), MissingFile::Cause::failed, sections_of_bad_file(path, seen), 0,
                             error.what()};
      if (options.on_failure) options.on_failure(lost);
      if (!options.skip_bad_files) throw;
      totals.skipped.push_back(lost.error);
      lineage.add_missing(key_of(path), lost);
    }
  }
  if (!inputs.empty() && totals.skipped.size() == inputs.size()) return totals;
  if (options.must_pick_any && totals.events == 0) throw InputError("--pick: none of its events is in the inputs");
  importer.publish(std::move(lineage));
  totals.files_written = 1;
  return totals;
}

ImportRecord ImportRecord::of(const h5::File& raw_file) {
  expect_format(raw_file, raw_format);
  const h5::Attributes root = raw_file.attributes("/");
  const auto text = [&](const char* name) { return h5::find_attribute<std::string>(root, name).value_or(""); };
  try {
    const Json source = Json::parse(text("source"));
    ImportRecord record{{}, source.value("settings", Json()), text("content_id")};
    for (const Json& file : source.value("files", Json::array())) {
      record.files.push_back({path_at(file, "path"), file.at("bytes"), file.at("events"), file.value("checksum", ""),
                              file.value("stamp", "")});
    }
    return record;
  } catch (const Json::exception&) {
    throw InputError(raw_file.path(), "its record of the imported files is missing or damaged");
  }
}

bool is_imported(const std::filesystem::path& input, const std::filesystem::path& output,
                 const ImportOptions& options) {
  if (!std::filesystem::exists(output)) return false;
  try {
    const ImportRecord record = ImportRecord::of(h5::File::open(output));
    const InputFile file(input);
    if (record.files.size() != 1 || record.settings != options.settings()) return false;
    const ImportRecord::File& then = record.files.front();
    if (then.bytes != file.size()) return false;
    if (!then.checksum.empty()) return then.stamp == stamp_of(input) || then.checksum == checksum_of(file);
    // Without a checksum, a trial import must decide. Such a file has the Phase-0 pixels under 'other'.
    ImportOptions as_then = options;
    for (std::uint32_t fed = 0; daq::is_phase0_pixel_fed(fed); ++fed) {
      if (!options.assignment.detector_of_id(fed)) as_then.assignment.assign(fmt::format("other={}", fed));
    }
    Importer trial({output, true, true}, as_then);
    Sections seen;
    trial.append(input, seen);
    return trial.content_id() == record.content_id;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace fedreco::io
