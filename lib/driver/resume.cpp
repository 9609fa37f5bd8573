#include "driver/resume.hpp"

#include <fmt/format.h>

#include "driver/earlier_work.hpp"

namespace fedreco {
namespace {

/// The committed events of the inputs that may have been edited.
std::vector<EventsRead> touched_since(const std::optional<Checkpoint>& earlier, const Checkpoint& checkpoint,
                                      const PlannedOutput& planned) {
  std::vector<EventsRead> touched;
  if (earlier && !checkpoint.record.job_changes(earlier->record).empty()) return touched;
  for (const StoredBlock& block : checkpoint.committed(PartNames(planned.output.path)).blocks) {
    if (earlier && earlier->record.inputs[block.input].stamp == planned.inputs[block.input].record.stamp) continue;
    if (touched.empty() || touched.back().input != block.input) touched.push_back({block.input, {}, 0});
    touched.back().events.push_back(block.events);
    touched.back().checksum += block.input_checksum;
  }
  return touched;
}

/// Whether the earlier job's blocks can be kept. If they can, this adds the build that made them to `checkpoint`.
bool keeps_blocks(const Checkpoint& earlier, const std::vector<std::string>& edits, Checkpoint& checkpoint,
                  const io::Destination& output, const Warn& warn) {
  const PartNames names(output.path);
  JobRecord& now = checkpoint.record;
  if (earlier.record.results_version < now.results_version) {
    warn(fmt::format("{}: an earlier release that gives different results began this job, so its blocks are done again",
                     names.folder.string()));
    return false;
  }
  std::vector<std::string> changes = now.job_changes(earlier.record);
  if (changes.empty()) changes = edits;
  if (changes.empty() && checkpoint.layout != earlier.layout)
    changes.emplace_back("the earlier build wrote different columns");
  if (now.version != earlier.record.version || now.build != earlier.record.build) {
    const std::string other = fmt::format("fedreco {} ({})", earlier.record.version, earlier.record.build);
    if (changes.empty() && !output.force) {
      warn(fmt::format("{}: {} began this job, and its blocks are kept. Give --force to start from the beginning",
                       names.folder.string(), other));
      now.add_builds_of(earlier.record);
    } else {
      changes.push_back("the build was " + other);
    }
  }
  if (changes.empty()) return true;
  if (!output.force) {
    throw InputError(names.folder,
                     fmt::format("cannot resume this job, since {}. Give --force to start from the beginning",
                                 list_changes(changes)));
  }
  warn(fmt::format("{}: starting from the beginning, since {}", names.folder.string(), list_changes(changes)));
  return false;
}

}  // namespace

std::unique_ptr<PartsFolder> open_checkpoint(const World& world, const RankContext& context,
                                             const PlannedOutput& planned, Checkpoint& checkpoint) {
  const PartNames names(planned.output.path);
  std::unique_ptr<PartsFolder> folder;
  std::optional<Checkpoint> earlier;
  world.on_root([&] {
    folder = std::make_unique<PartsFolder>(planned.output.path);
    planned.output.check();
    folder->remove_leftovers();
    if (names.parts().empty()) return;
    earlier = Checkpoint::read(names);
    if (!earlier)
      context.warn(names.job_json().string() + " is missing or damaged; the parts that fit this job are kept");
  });
  std::vector<EventsRead> touched;
  world.on_root([&] { touched = touched_since(earlier, checkpoint, planned); });
  const std::vector<std::string> edits = find_edits(world, context, planned, world.broadcast(touched));
  world.on_root([&] {
    if (!keeps_blocks(earlier.value_or(checkpoint), edits, checkpoint, planned.output, context.warn)) folder->clear();
    checkpoint.write(names);
  });
  return folder;
}

}  // namespace fedreco
