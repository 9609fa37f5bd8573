#include "driver/earlier_work.hpp"

#include <fmt/format.h>

#include "driver/input_checksum.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;
using Phrases = std::vector<std::string>;

std::vector<io::EventRange> events_of(const InputSurvey& input) {
  return members_of<io::EventRange>(input.ranges, &InputRange::events);
}

/// The inputs that the earlier job skipped and that can be read now.
Phrases find_repaired(const World& world, const RankContext& context, const PlannedOutput& planned,
                      const JobRecord& earlier) {
  Phrases found;
  world.distribute(planned.inputs.size(), [&](std::size_t i) {
    const InputRecord& now = planned.inputs[i].record;
    const InputRecord& before = earlier.inputs[i];
    if (before.error.empty() || !now.error.empty() || now.stamp == before.stamp) return;
    try {
      checksum_of_input(context.job, now.path, events_of(planned.inputs[i]));
      found.push_back("it skipped " + before.path);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is still bad
    }
  });
  return world.concatenate(found);
}

Phrases changes_of_content(const World& world, const RankContext& context, const PlannedOutput& planned,
                           const JobRecord& earlier) {
  std::vector<EventsRead> touched;
  for (std::size_t i = 0; i < planned.inputs.size(); ++i) {
    const InputRecord& before = earlier.inputs[i];
    if (before.error.empty() && before.stamp != planned.inputs[i].record.stamp)
      touched.push_back({i, events_of(planned.inputs[i]), before.data_checksum});
  }
  const Phrases repaired = find_repaired(world, context, planned, earlier);
  return repaired.empty() ? find_edits(world, context, planned, touched) : repaired;
}

/// Files that have turned out to be missing since the output was made. The output would claim that their lumi sections
/// are complete.
Phrases newly_missing(const JobRecord& now, const JobRecord& earlier) {
  io::Sections own;
  for (const InputRecord& input : earlier.inputs) own.add(input.sections);
  Phrases found;
  for (const auto& [key, file] : now.lineage.missing()) {
    if (file.was_asked_for() && !earlier.lineage.missing().contains(key) && file.sections.may_overlap(own))
      found.push_back(fmt::format("it does not record that {} is missing", file.path.string()));
  }
  return found;
}

/// A job that is killed just after it has published its output leaves its parts behind. With --force, the parts of
/// another job are removed too.
void remove_parts_of(const JobRecord& finished, const io::Destination& output) {
  const PartNames names(output.path);
  if (!fs::exists(names.folder)) return;
  try {
    const PartsFolder folder(output.path);
    const std::optional<Checkpoint> checkpoint = Checkpoint::read(names);
    if (output.force || (checkpoint && finished.job_changes(checkpoint->record).empty())) folder.clear();
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): another job has them, or they cannot be removed
  }
}

}  // namespace

Phrases find_edits(const World& world, const RankContext& context, const PlannedOutput& planned,
                   const std::vector<EventsRead>& read) {
  Phrases found;
  world.distribute(read.size(), [&](std::size_t i) {
    const std::string& path = planned.inputs[read[i].input].record.path;
    try {
      if (checksum_of_input(context.job, path, read[i].events) != read[i].checksum)
        found.push_back("the input " + path + " was edited");
    } catch (const InputError& error) {
      found.push_back(fmt::format("an input can no longer be read ({})", error.what()));
    }
  });
  return world.concatenate(found);
}

std::optional<EarlierOutput> find_earlier_output(const World& world, const RankContext& context,
                                                 const PlannedOutput& planned) {
  const fs::path& path = planned.output.path;
  bool is_there = false;
  world.on_root([&] { is_there = fs::exists(fs::symlink_status(path)); });
  if (!world.broadcast(is_there)) return std::nullopt;

  EarlierOutput earlier;
  Phrases changes;
  world.on_all_ranks([&] {
    try {
      earlier.record = JobRecord::of_output(path);
    } catch (const InputError&) {
      io::Destination{path, false}.check();
      throw;
    }
    const JobRecord now = JobRecord::of(context.job, context.conditions, planned.inputs, planned.lineage);
    earlier.is_outdated = earlier.record.results_version < now.results_version &&
                          now.changes_beside_upgrade(earlier.record).empty() &&
                          now.input_changes(earlier.record).empty();
    changes = now.job_changes(earlier.record);
    if (changes.empty()) changes = newly_missing(now, earlier.record);
  });
  if (world.broadcast(earlier.is_outdated)) return earlier;
  changes = world.broadcast(changes);
  if (changes.empty()) changes = changes_of_content(world, context, planned, earlier.record);
  if (!changes.empty()) {
    throw InputError(path, fmt::format("it exists, and is the output of another job: {}. Give --force to replace it",
                                       list_changes(changes)));
  }
  world.on_root([&] { remove_parts_of(earlier.record, planned.output); });
  return earlier;
}

}  // namespace fedreco
