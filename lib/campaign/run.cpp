#include "campaign/run.hpp"

#include "campaign/assembly.hpp"
#include "campaign/block_dealer.hpp"
#include "campaign/build_info.hpp"
#include "campaign/builtin_conditions.hpp"
#include "campaign/progress.hpp"
#include "io/format.hpp"

namespace fedreco::campaign {
namespace {

/// Nothing here depends on ranks, threads, blocks or the time, so that equal jobs give equal attributes.
io::h5::Attributes provenance(const World& world, const Task& task, const Survey& found) {
  io::h5::Attributes root = io::format_attributes(io::output_format);
  root.insert({{"build", build_info()},
               {"configuration", task.job.to_toml()},
               {"inputs", world.gather(found.inputs_json)},
               {"conditions", world.gather(found.conditions_json)}});
  return root;
}

void work_through_blocks(const World& world, const Plan& plan, PartWriter& part, std::optional<Progress>& progress) {
  BlockDealer dealer(world, plan.blocks());
  std::size_t events_done = 0;
  while (const auto index = dealer.next(events_done)) {
    if (progress) progress->update(dealer.events_done());
    const Stretch block = plan.block(*index);
    part.add(block);
    events_done = block.events.count;
  }
}

}  // namespace

RunSummary run(const World& world, const Task& task, const io::Destination& output, int deflate_level,
               const Warn& warn) {
  const Stopwatch whole_job;
  io::Conditions conditions;
  Survey found;  // Only the first rank's has content, so gathering it is a broadcast.
  std::optional<PartsFolder> folder;
  world.together([&] {
    conditions = load_conditions(task.conditions, task.job.active_steps());
    if (!world.is_first()) return;
    std::vector<std::filesystem::path> inputs = task.inputs;
    if (task.conditions) inputs.push_back(*task.conditions);
    output.check(inputs);
    found = survey(task, conditions);
    for (const std::string& warning : found.warnings) warn(warning);
    folder.emplace(output.path);
  });
  const Plan plan(world.gather(found.stretches), task.events_per_block());
  const io::h5::Attributes root = provenance(world, task, found);

  const PartNames names(output.path);
  std::unique_ptr<PartWriter> part;
  // Among several ranks, only the assembled file is worth compressing, unless one block is the whole job.
  const int part_deflate_level = world.size() == 1 || plan.blocks() <= 1 ? deflate_level : 0;
  world.together(
      [&] { part = std::make_unique<PartWriter>(task, conditions, names, world.rank(), part_deflate_level); });
  {
    std::optional<Progress> progress;
    if (world.is_first()) progress.emplace(plan.events());
    world.together([&] {
      work_through_blocks(world, plan, *part, progress);
      part->commit(root);
    });
    if (progress) progress->update(plan.events());
  }

  const Stopwatch final_pass;
  const std::filesystem::path finished = assemble(world, names, *part, root, deflate_level);
  world.together([&] {
    if (!world.is_first()) return;
    output.publish(finished);
    folder.reset();
  });

  RunSummary summary{plan.events(), plan.blocks(), whole_job.seconds(), part->timers(), part->rows()};
  summary.timers.add("assemble", final_pass.seconds());
  world.sum(summary.timers.values);
  world.sum(summary.rows.values);
  return summary;
}

}  // namespace fedreco::campaign
