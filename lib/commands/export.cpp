#include "commands/export.hpp"

#include <fmt/format.h>

#include <list>
#include <map>

#include "detectors/builtin_conditions.hpp"
#include "detectors/pixel/detector_tables.hpp"
#include "detectors/pixel/era_choices.hpp"
#include "detectors/pixel/geometry_file.hpp"
#include "detectors/pixel/table_files.hpp"
#include "io/foreign/pixeltrack_events.hpp"
#include "io/store/raw_reader.hpp"
#include "io/text/file_list.hpp"
#include "plan/event_groups.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;

/// Throws InputError if the file has none of the picked events.
std::vector<std::string> not_found_in(const ExportJob& job, const io::RawReader& reader) {
  if (!job.pick) return {};
  const std::vector<io::EventId> found = job.pick->found_in(reader);
  if (found.empty()) throw InputError(job.input, "it has none of the events of --pick");
  return job.pick->missing_from(found);
}

/// Returns the number of events.
template <class Append>
std::size_t export_events(const ExportJob& job, const io::RawReader& reader, const Warn& warn, Append append) {
  std::size_t left_out = 0;
  std::string first;
  const auto take = [&](std::size_t index, const daq::EventHeader& /*header*/) {
    for (const std::uint16_t fed : append(reader.read_event(index))) {
      if (left_out++ > 0) continue;
      first = fmt::format("{} in the event at index {}",
                          fed == no_fed ? "a piece that belongs to no FED" : fmt::format("FED {}", fed), index);
    }
  };
  const std::size_t events = select_events(reader, {{}, job.pick}, all_events, take).events_taken;
  if (left_out > 0)
    warn(fmt::format("left out {} damaged fragments that this format cannot carry; the first is {}", left_out, first));
  return events;
}

/// Returns the pixel tables of the events. Throws InputError unless all events have the same tables.
Tables pixel_tables_of(const Job& job, const io::Conditions& conditions, const io::RawReader& reader) {
  const std::vector<Step> steps = job.config.active_steps();
  const std::vector<EventGroup> groups = take_events(job, conditions, reader, reader.events()).groups;
  const EventKey of_no_event{conditions.entries().front().validity.first};
  Tables tables = Tables::at(steps, conditions, groups.empty() ? of_no_event : groups.front().key);
  // The gain form is the only choice of the era that changes the folder's files.
  const auto form_of = [&](const Tables& some) { return pixel::EraChoices::of(job.config, some).gain_form; };
  const pixel::GainForm form = form_of(tables);
  for (const EventGroup& group : groups) {
    const Tables other = Tables::at(steps, conditions, group.key);
    if (other.entries == tables.entries && form_of(other) == form) continue;
    throw InputError(job.inputs.front(), "its events have different conditions, but the folder can hold only one set");
  }
  return tables;
}

std::map<std::string, std::vector<std::byte>> table_files(const ExportJob& wanted, const io::RawReader& reader,
                                                          const Warn& warn) {
  Job job{.inputs = {wanted.input}, .conditions = wanted.conditions, .config = {}, .tuning = {}, .block_events = {}};
  job.filter.pick = wanted.pick;
  job.config.steps = {"pixel", "hits"};
  const io::Conditions conditions = load_conditions(job.conditions, job.config.active_steps());
  const Tables tables = pixel_tables_of(job, conditions, reader);
  if (pixel::layout_for(tables).phase == pixel::Phase::zero) {
    warn("writing only raw.bin: the tables are of the Phase-0 detector, and pixeltrack-standalone knows only Phase 1");
    return {};
  }
  pixel::check_geometry(job.config, tables);
  pixel::check_detector(tables, pixel::Gains::table_name, tables.get<pixel::Gains>().layout());
  const auto fits = [&](std::string_view table, std::string_view files) {
    if (tables.origin == Origin::simulate || !tables[table].builtin) return true;
    warn(fmt::format("writing no {}: give -c a file from 'fedreco conditions {}'", files, table_spec(table).flag.name));
    return false;
  };
  std::map<std::string, std::vector<std::byte>> files;
  if (fits(pixel::Cabling::table_name, "cablingMap.bin and fedIds.bin")) {
    auto cabling = tables.get<pixel::Cabling>();
    tables.get<pixel::BadRocs>().flag_in(cabling);
    files = {{"cablingMap.bin", io::cabling_map_bin(cabling)}, {"fedIds.bin", io::fed_ids_bin(cabling)}};
  }
  if (pixel::gains_entry(tables).name != pixel::Gains::table_name) {
    warn("writing no gain.bin: the gains have a pedestal for each pixel, for which that file has no place");
  } else if (pixel::EraChoices::of(job.config, tables).gain_form != pixel::GainForm::run2) {
    warn("writing no gain.bin: the gains are in the Run 3 form, and pixeltrack-standalone knows only that of Run 2");
  } else if (fits(pixel::Gains::table_name, "gain.bin")) {
    files["gain.bin"] = io::gain_bin(tables.get<pixel::Gains>());
  }
  if (fits(tracking::Geometry::table_name, "cpefast.bin"))
    files["cpefast.bin"] = io::cpefast_bin(tables.get<tracking::Geometry>());
  if (fits(tracking::BeamSpot::table_name, "beamspot.bin"))
    files["beamspot.bin"] = io::beam_spot_bin(tables.get<tracking::BeamSpot>());
  return files;
}

}  // namespace

ExportSummary export_frd(const ExportJob& job, const Warn& warn) {
  const io::RawReader reader(job.input);
  job.output.check({&job.input, 1});
  ExportSummary summary{0, not_found_in(job, reader)};
  io::FrdWriter writer(job.output);
  summary.events = export_events(job, reader, warn, [&](const daq::RawEvent& event) { return writer.append(event); });
  writer.publish();
  return summary;
}

ExportSummary export_pixeltrack(const ExportJob& job, const Warn& warn) {
  const io::RawReader reader(job.input);
  const io::Destination& folder = job.output;
  ExportSummary summary{0, not_found_in(job, reader)};
  std::map<std::string, std::vector<std::byte>> tables;
  if (job.conditions || reader.made_by_simulate()) {
    tables = table_files(job, reader, warn);
  } else {
    warn("writing only raw.bin: give -c for the cabling, gains and geometry of events that simulate did not make");
  }
  std::error_code error;
  fs::create_directory(folder.path, error);
  if (error) throw InputError(folder.path, "cannot make this folder: " + error.message());

  // No file gets its name until all are written.
  std::list<io::BinaryWriter> files;
  const auto open = [&](const std::string& name) -> io::BinaryWriter& {
    const io::Destination file{folder.path / name, folder.force};
    file.check(io::Paths{job.input, job.conditions.value_or(job.input)});
    return files.emplace_back(file);
  };
  for (const auto& [name, bytes] : tables) open(name).write(bytes);
  io::BinaryWriter& events = open("raw.bin");
  summary.events =
      export_events(job, reader, warn, [&](const daq::RawEvent& event) { return io::append_raw_bin(events, event); });
  for (io::BinaryWriter& file : files) file.publish();
  return summary;
}

}  // namespace fedreco
