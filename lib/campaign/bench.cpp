#include "campaign/bench.hpp"

#include "campaign/block_reader.hpp"
#include "campaign/builtin_conditions.hpp"

namespace fedreco::campaign {

BenchResult bench(const Task& task, double seconds, const Warn& warn) {
  constexpr std::size_t most_bytes = std::size_t{512} << 20U;
  constexpr std::size_t most_events = 100'000;
  const io::Conditions conditions = load_conditions(task.conditions, task.job.active_steps());
  const Survey found = survey(task, conditions);
  for (const std::string& warning : found.warnings) warn(warning);
  if (found.stretches.empty()) throw InputError(task.inputs.front(), "it has no events to time");

  BenchResult result;
  const Plan plan({found.stretches.front()}, task.events_per_block());
  BlockReader reader(task);
  Arena pinned(Memory::pinned);
  std::vector<BlockInput> inputs;
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < plan.blocks(); ++index) {
    for (const Stretch& launch : reader.split(plan.block(index))) {
      if (bytes >= most_bytes || result.events_loaded >= most_events) break;
      for (const daq::FedBlock& block : inputs.emplace_back(reader.read(launch, pinned)).blocks)
        bytes += block.bytes.size();
      result.events_loaded += launch.events.count;
    }
  }

  Engine engine(task.job, task.tuning);
  engine.use_conditions(conditions, found.stretches.front().conditions_at);
  const auto pass = [&] {
    for (const BlockInput& input : inputs) engine.process(input, result.timers);
  };
  // The first pass finds the size of the buffers, and the second touches their pages.
  pass();
  result.rows = engine.rows();
  pass();
  result.timers = {};
  const Stopwatch watch;
  do {
    pass();
    result.events += result.events_loaded;
    result.seconds = watch.seconds();
  } while (result.seconds < seconds);
  return result;
}

}  // namespace fedreco::campaign
