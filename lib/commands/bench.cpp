#include "commands/bench.hpp"

#include <future>
#include <mutex>

#include "core/runtime/placement.hpp"
#include "detectors/builtin_conditions.hpp"
#include "driver/stream.hpp"
#include "plan/survey.hpp"

namespace fedreco {
namespace {

using Engines = std::vector<std::unique_ptr<Engine>>;

/// Runs `work(engine, timers)` on a thread for each engine, and sums the timers.
Timers on_all(const Engines& engines, const std::function<void(Engine&, Timers&)>& work) {
  std::vector<std::future<Timers>> threads;
  for (const auto& engine : engines) {
    threads.push_back(std::async(std::launch::async, [&] {
      free_thread_from_first_core();
      Timers timers;
      work(*engine, timers);
      return timers;
    }));
  }
  Timers sum;
  for (auto& thread : threads) sum.add(thread.get());
  return sum;
}

/// The engines take the blocks in turn, pass after pass. No new pass starts once `seconds` have gone by.
void run_passes(const Job& job, const Engines& engines, const std::vector<BlockInput>& inputs, double seconds,
                BenchResult& result) {
  const Stopwatch watch;
  std::mutex mutex;
  std::size_t taken = 0;
  const auto next = [&]() -> const BlockInput* {
    const std::scoped_lock lock(mutex);
    if (taken > 0 && taken % inputs.size() == 0 && watch.seconds() >= seconds) return nullptr;
    return &inputs[taken++ % inputs.size()];
  };
  result.timers = on_all(engines, [&](Engine& engine, Timers& timers) {
    while (const BlockInput* input = next()) compute_block(job.config, engine, *input, timers);
  });
  result.seconds = watch.seconds();
  result.events = taken / inputs.size() * result.events_loaded;
}

}  // namespace

BenchResult bench(const Job& job, double seconds, const Warn& warn) {
  constexpr std::size_t most_bytes = std::size_t{512} << 20U;
  constexpr std::size_t most_events = 100'000;
  const io::Conditions conditions = load_conditions(job.conditions, job.config.active_steps());
  const InputSurvey found = Surveyor(job, conditions).survey(job.inputs.front(), all_events);
  std::ranges::for_each(notices_of({&found, 1}), warn);
  if (found.ranges.empty()) throw InputError(job.inputs.front(), "it has no events to time");

  BenchResult result;
  const InputRange& first = found.ranges.front();
  BlockReader reader(job);
  reader.open(job.inputs.front());
  Arena pinned(Memory::pinned);
  std::vector<BlockInput> inputs;
  std::size_t bytes = 0;
  while (result.events_loaded < std::min(most_events, first.events.count) && bytes < most_bytes) {
    const std::size_t count = std::min(job.events_per_block(), first.events.count - result.events_loaded);
    const io::EventRange launch = reader.first_launch({first.events.first + result.events_loaded, count});
    for (const daq::FedBlock& block : inputs.emplace_back(reader.read(launch, pinned)).blocks)
      bytes += block.bytes.size();
    result.events_loaded += launch.count;
  }

  const Engines engines = Engine::side_by_side(job.config, job.tuning, stream_count(job));
  result.streams = engines.size();
  for (const auto& engine : engines) engine->use_conditions(conditions, first.conditions_at);
  // To warm up, one pass finds the sizes of the buffers, and two more blocks touch their memory pages.
  run_passes(job, engines, inputs, 0, result);
  for (const auto& engine : engines) result.rows.add(engine->rows());
  on_all(engines, [&](Engine& engine, Timers& timers) {
    for (int block = 0; block < 2; ++block) compute_block(job.config, engine, inputs.front(), timers);
  });
  run_passes(job, engines, inputs, seconds, result);
  return result;
}

}  // namespace fedreco
