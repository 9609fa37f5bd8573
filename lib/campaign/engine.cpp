#include "campaign/engine.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "daq/collect_errors.hpp"
#include "pixel/collections.hpp"
#include "pixel/reconstruct.hpp"

namespace fedreco::campaign {

struct Engine::State {
  Job job;
  std::vector<Step> steps;
  ExecSpace exec;
  Workspace workspace;
  std::vector<CollectionView> kept;
  Totals<std::int64_t> rows;

  std::vector<const io::ConditionsEntry*> entries_in_use;
  Arena conditions_memory{Memory::device};
  pixel::DeviceConditions pixel;

  State(const Job& resolved, const Tuning& tuning) : job(resolved), steps(resolved.active_steps()), workspace(tuning) {}

  template <class Function>
  void timed(const char* name, Timers& timers, Function function) {
    const Kokkos::Profiling::ScopedRegion region(std::string("fedreco::") + name);
    const Stopwatch watch;
    function();
    exec.fence("fedreco::end_of_step");
    timers.add(name, watch.seconds());
  }

  /// The whole chain.
  void run_steps(const BlockInput& input, Timers& timers) {
    daq::CheckedBlock block;
    const auto check = [&](daq::Detector detector) {
      const daq::Checks checks{.crc = job.check_crc, .trigger_counters = detector != daq::Detector::other};
      timed("check", timers, [&] { block = daq::upload_and_check(exec, input[detector], checks, workspace); });
    };
    if (job.runs("pixel")) {
      check(daq::Detector::pixel);
      timed("pixel", timers, [&] { pixel::reconstruct(exec, block, pixel, job.keeps(pixel::Digis::name), workspace); });
    }
    if (job.runs("daq")) {
      check(daq::Detector::other);
      timed("daq", timers,
            [&] { daq::collect_errors(exec, daq::errors_name, block, daq::NoPayloadErrors{}, workspace); });
    }
  }
};

Engine::Engine(const Job& job, const Tuning& tuning) : state_(std::make_unique<State>(job, tuning)) {
  Backend::check(tuning);
}

Engine::~Engine() = default;

void Engine::use_conditions(const io::Conditions& conditions, io::RunLumi at) {
  State& state = *state_;
  std::vector<const io::ConditionsEntry*> entries;
  for (const Step& step : state.steps) {
    for (const std::string& table : step.tables) entries.push_back(&conditions.find(table, at));
  }
  if (entries == state.entries_in_use) return;
  state.entries_in_use.clear();
  state.conditions_memory.reset();
  if (state.job.runs("pixel")) {
    state.pixel = pixel::upload(state.exec, conditions.get<pixel::Cabling>(at), conditions.get<pixel::Gains>(at),
                                conditions.get<pixel::Thresholds>(at), state.job.pixel, state.conditions_memory);
  }
  state.entries_in_use = entries;
}

const std::vector<CollectionView>& Engine::process(const BlockInput& input, Timers& timers) {
  State& state = *state_;
  state.workspace.start_block();
  state.kept.clear();
  state.run_steps(input, timers);
  state.timed("copy", timers, [&] {
    for (const CollectionView& product : state.workspace.products()) {
      state.rows.add(product.name, static_cast<std::int64_t>(product.rows()));
      if (state.job.keeps(product.name)) state.kept.push_back(state.workspace.to_host(state.exec, product));
    }
  });
  return state.kept;
}

const Totals<std::int64_t>& Engine::rows() const { return state_->rows; }

}  // namespace fedreco::campaign
