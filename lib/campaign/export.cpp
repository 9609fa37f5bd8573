#include "campaign/export.hpp"

#include <fmt/format.h>

#include <list>
#include <map>

#include "campaign/builtin_conditions.hpp"
#include "io/pixel_geometry.hpp"
#include "io/pixel_tables.hpp"
#include "io/pixeltrack_events.hpp"
#include "io/raw_reader.hpp"

namespace fedreco::campaign {
namespace {

namespace fs = std::filesystem;

template <class Append>
void export_events(const io::RawReader& reader, const Warn& warn, Append append) {
  std::size_t left_out = 0;
  std::string first;
  for (std::size_t index = 0; index < reader.events(); ++index) {
    for (const std::uint16_t fed : append(reader.read_event(index))) {
      if (left_out++ > 0) continue;
      first = fmt::format("{} in the event at index {}", fed == no_fed ? "bytes of no FED" : fmt::format("FED {}", fed),
                          index);
    }
  }
  if (left_out > 0)
    warn(fmt::format("left out {} damaged fragments that this format cannot carry, first {}", left_out, first));
}

std::map<std::string, std::vector<std::byte>> table_files(const fs::path& input, const std::optional<fs::path>& path,
                                                          bool is_simulated, const Warn& warn) {
  Task task{.inputs = {input}, .conditions = path, .job = {}, .tuning = {}, .block_events = {}, .allow_builtin = true};
  task.job.steps = {"pixel", "hits"};
  const io::Conditions conditions = load_conditions(path, task.job.active_steps());
  const std::vector<Stretch> stretches = survey(task, conditions).stretches;
  if (stretches.size() > 1)
    throw InputError(input, "its events have different conditions, and the folder holds one set");
  const io::RunLumi at =
      stretches.empty() ? conditions.entries.front().validity.first : stretches.front().conditions_at;

  const auto cabling = conditions.get<pixel::Cabling>(at);
  const auto gains = conditions.get<pixel::Gains>(at);
  pixel::Gains run2 = gains;
  run2.set_form(pixel::GainForm::run2);
  if (gains.scale != run2.scale) warn("the gains are not in the Run 2 form, which pixeltrack-standalone assumes");
  std::map<std::string, std::vector<std::byte>> files{{"cablingMap.bin", io::cabling_map_bin(cabling)},
                                                      {"fedIds.bin", io::fed_ids_bin(cabling)},
                                                      {"gain.bin", io::gain_bin(gains)}};
  if (conditions.find(tracking::Geometry::table_name, at).builtin && !is_simulated) {
    warn("writing no cpefast.bin and beamspot.bin: give -c a file from 'fedreco conditions --pixel-geometry FILE'");
  } else {
    files["cpefast.bin"] = io::cpefast_bin(conditions.get<tracking::Geometry>(at));
    files["beamspot.bin"] = io::beam_spot_bin(conditions.get<tracking::BeamSpot>(at));
  }
  return files;
}

}  // namespace

std::size_t export_frd(const fs::path& input, const io::Destination& output, const Warn& warn) {
  const io::RawReader reader(input);
  output.check({&input, 1});
  io::FrdWriter writer(output);
  export_events(reader, warn, [&](const daq::RawEvent& event) { return writer.append(event); });
  writer.publish();
  return reader.events();
}

std::size_t export_pixeltrack(const fs::path& input, const std::optional<fs::path>& conditions,
                              const io::Destination& folder, const Warn& warn) {
  const io::RawReader reader(input);
  std::map<std::string, std::vector<std::byte>> tables;
  if (conditions || reader.made_by_simulate()) {
    tables = table_files(input, conditions, reader.made_by_simulate(), warn);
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
    file.check({&input, 1});
    return files.emplace_back(file);
  };
  for (const auto& [name, bytes] : tables) open(name).write(bytes);
  io::BinaryWriter& events = open("raw.bin");
  export_events(reader, warn, [&](const daq::RawEvent& event) { return io::append_raw_bin(events, event); });
  for (io::BinaryWriter& file : files) file.publish();
  return reader.events();
}

}  // namespace fedreco::campaign
