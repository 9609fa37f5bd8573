#include "campaign/engine.hpp"

#include "campaign/builtin_conditions.hpp"
#include "campaign/chain.hpp"

namespace fedreco::campaign {

struct Engine::State {
  Job job;
  std::vector<Step> steps;
  ExecSpace exec;
  Workspace workspace;
  std::vector<CollectionView> kept;
  std::map<std::string, std::span<const std::uint8_t>> failed_events;
  Totals<std::int64_t> rows;

  std::vector<std::pair<daq::Detector, std::unique_ptr<Chain>>> chains;
  std::optional<std::vector<const io::ConditionsEntry*>> entries_in_use;
  Arena conditions_memory{Memory::device};

  State(const Job& resolved, const Tuning& tuning) : job(resolved), steps(resolved.active_steps()), workspace(tuning) {
    for (const DetectorEntry& entry : catalogue()) {
      if (job.runs(entry.steps.front().name)) chains.emplace_back(entry.detector, entry.make_chain());
    }
  }
};

Engine::Engine(const Job& job, const Tuning& tuning) : state_(std::make_unique<State>(job, tuning)) {
  Backend::check(tuning);
}

Engine::~Engine() = default;

void Engine::use_conditions(const io::Conditions& conditions, io::RunLumi at) {
  State& state = *state_;
  const std::vector<const io::ConditionsEntry*> entries = entries_at(state.steps, conditions, at);
  if (entries == state.entries_in_use) return;
  state.entries_in_use.reset();
  state.conditions_memory.reset();
  for (const auto& [detector, chain] : state.chains) {
    chain->use_conditions(state.exec, state.job, conditions, at, state.conditions_memory);
  }
  state.entries_in_use = entries;
}

const std::vector<CollectionView>& Engine::process(const BlockInput& input, Timers& timers) {
  State& state = *state_;
  state.workspace.start_block();
  state.kept.clear();
  BlockContext context{state.exec, state.job, state.workspace, timers, input.times, input.is_simulated, {}};
  for (const auto& link : state.chains) {
    const daq::Checks checks{.crc = state.job.check_crc, .trigger_counters = link.first != daq::Detector::other};
    daq::CheckedBlock block;
    context.timed("check",
                  [&] { block = daq::upload_and_check(state.exec, input[link.first], checks, state.workspace); });
    link.second->run(context, block);
  }
  context.timed("copy", [&] {
    for (const CollectionView& product : state.workspace.products()) {
      state.rows.add(product.name, static_cast<std::int64_t>(product.rows()));
      if (state.job.keeps(product.name)) state.kept.push_back(state.workspace.to_host(state.exec, product));
    }
    for (auto& [step, flags] : context.failed_events) flags = state.workspace.to_host(state.exec, flags);
  });
  state.failed_events = std::move(context.failed_events);
  return state.kept;
}

std::span<const std::uint8_t> Engine::failed_events(const std::string& step) const {
  const auto found = state_->failed_events.find(step);
  return found == state_->failed_events.end() ? std::span<const std::uint8_t>() : found->second;
}

const Totals<std::int64_t>& Engine::rows() const { return state_->rows; }

}  // namespace fedreco::campaign
