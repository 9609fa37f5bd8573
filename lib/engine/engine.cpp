#include "engine/engine.hpp"

#include "core/memory_budget.hpp"
#include "detectors/chain.hpp"
#include "engine/skim.hpp"

namespace fedreco {
namespace {

#ifdef KOKKOS_ENABLE_OPENMP
constexpr bool on_openmp = std::is_same_v<ExecSpace, Kokkos::OpenMP>;
#else
constexpr bool on_openmp = false;
#endif

template <class Space>
std::vector<Space> instances(const Space& whole, const Tuning& tuning, int count) {
  if (count == 1) return {whole};
  if constexpr (on_openmp) {
    // partition_space would give the one default instance again and again, unless nesting is enabled.
    std::vector<Space> parts;
    for (int i = 0; i < count; ++i)
      parts.emplace_back(std::max(tuning.team_size.value_or(1), whole.concurrency() / count));
    return parts;
  } else {
    return Kokkos::Experimental::partition_space(whole, std::vector<int>(count, 1));
  }
}

}  // namespace

struct Engine::State {
  JobConfig config;
  std::vector<Step> steps;
  Tuning tuning;
  ExecSpace exec;
  std::shared_ptr<TableCache> cache;
  std::vector<std::pair<std::optional<daq::Detector>, std::unique_ptr<Chain>>> chains;
  const io::Conditions* conditions = nullptr;
  EventKey key;
  std::optional<Tables> tables;
  Workspace workspace;
  std::vector<std::string> kept_whole;  ///< The collections that go to the output with all their rows.
  std::vector<CollectionBytes> kept;
  std::vector<CollectionBytes> errors;
  std::map<std::string, std::span<const std::uint8_t>> failed_events;
  Totals<std::int64_t> rows;
  bool leaves_results_on_device = false;

  State(const JobConfig& resolved, const Tuning& chosen, ExecSpace instance, std::shared_ptr<TableCache> shared)
      : config(resolved),
        steps(resolved.active_steps()),
        tuning(chosen),
        exec(std::move(instance)),
        cache(std::move(shared)),
        workspace(chosen) {
    Backend::check(chosen);
    for (const DetectorEntry& entry : catalogue()) {
      const auto is_run = [&](const Step& step) { return config.runs(step.name); };
      if (std::ranges::any_of(entry.steps, is_run)) chains.emplace_back(entry.detector, entry.make_chain());
    }
    for (const CollectionSpec& collection : all_collections()) {
      if (config.keeps(collection.name) && !config.may_drop_rows_of(collection.name))
        kept_whole.push_back(collection.name);
    }
  }

  CollectionBytes delivered(const CollectionBytes& collection) {
    const bool is_copied = !leaves_results_on_device || collection.name.ends_with("/errors");
    return is_copied ? workspace.to_host(exec, collection) : collection;
  }
};

Engine::Engine(std::unique_ptr<State> state) : state_(std::move(state)) {}

Engine::Engine(const JobConfig& config, const Tuning& tuning)
    : Engine(std::make_unique<State>(config, tuning, ExecSpace(), std::make_shared<TableCache>())) {}

std::vector<std::unique_ptr<Engine>> Engine::side_by_side(const JobConfig& config, const Tuning& tuning, int count) {
  const auto cache = std::make_shared<TableCache>();
  std::vector<std::unique_ptr<Engine>> engines;
  for (const ExecSpace& instance : instances(ExecSpace(), tuning, count)) {
    engines.emplace_back(new Engine(std::make_unique<State>(config, tuning, instance, cache)));
  }
  return engines;
}

int Engine::usual_count(const Tuning& tuning) {
  // On a GPU, one stream reads while one runs its kernels and one writes.
  if (on_gpu) return 3;
  return on_openmp ? std::max(1, ExecSpace().concurrency() / tuning.team_size.value_or(1)) : 1;
}

Engine::~Engine() = default;

void Engine::use_conditions(const io::Conditions& conditions, const EventKey& key) {
  State& state = *state_;
  Tables tables = Tables::at(state.steps, conditions, key);
  state.conditions = &conditions;
  state.key = key;
  if (state.tables && tables.may_share_block_with(*state.tables)) return;
  state.tables.reset();  // An exception may leave the chains with some of the old tables and some of the new.
  const auto turn = state.cache->take_turn();
  const MemoryBudget::Scope outside_the_blocks_budget{MemoryBudget()};
  for (const auto& [detector, chain] : state.chains)
    chain->use_conditions(state.exec, state.config, tables, *state.cache);
  state.tables = std::move(tables);
}

const std::vector<CollectionBytes>& Engine::process(const BlockInput& input, Timers& timers, Arena* results) try {
  State& state = *state_;
  state.workspace.start_block(results, state.kept_whole);
  state.kept.clear();
  state.errors.clear();
  state.failed_events.clear();
  const auto by_event = [&](std::string_view table) {
    if (state.conditions == nullptr) return std::vector<EntryChange>();
    return entries_by_event(*state.conditions, table, state.key, input.headers);
  };
  BlockContext context{state.exec, state.config, state.workspace, input.times, by_event};
  for (const auto& link : state.chains) {
    daq::CheckedBlock block;
    if (const std::optional<daq::Detector> detector = link.first) {
      const daq::Checks checks{.crc = state.config.check_crc, .trigger_counters = detector != daq::Detector::other};
      context.timed("check",
                    [&] { block = daq::upload_and_check(state.exec, input[*detector], checks, state.workspace); });
    }
    link.second->run(context, block);
  }
  for (const CollectionBytes& product : state.workspace.products(state.exec)) {
    if (product.name.ends_with("/errors")) state.errors.push_back(product);
    if (state.config.uses(product.name))
      state.kept.push_back(state.config.skims() ? product : state.config.kept_columns_of(product));
  }
  context.timed("copy", [&] {
    for (CollectionBytes& errors : state.errors) errors = state.delivered(errors);
    for (CollectionBytes& kept : state.kept) {
      if (state.config.skims()) break;
      const auto copied = std::ranges::find(state.errors, kept.name, &CollectionBytes::name);
      kept = copied == state.errors.end() ? state.delivered(kept) : state.config.kept_columns_of(*copied);
    }
    for (const auto& [step, flags] : context.failed_events)
      state.failed_events[step] = state.workspace.to_host(state.exec, flags);
  });
  state.workspace.wait("fedreco::end_of_block", state.exec);
  context.add_laps_to(timers);
  for (const CollectionBytes& product : state.workspace.products(state.exec)) {
    state.rows.add(product.name, static_cast<std::int64_t>(product.rows()));
  }
  return state.kept;
} catch (const std::exception&) {
  // Earlier copies and kernels may still be running. They must end before the caller reuses the input's memory.
  wait_for("fedreco::failed_block", state_->exec);
  throw;
}

std::span<const std::uint8_t> Engine::skim(std::size_t events, std::vector<CollectionBytes>& collections,
                                           Timers& timers) try {
  State& state = *state_;
  const Kokkos::Profiling::ScopedRegion region("fedreco::skim");
  const Stopwatch watch;
  for (CollectionBytes& collection : collections) collection = to_device(collection);
  const auto flags = skim_on_device(state.exec, state.config, events, collections, state.workspace);
  for (CollectionBytes& collection : collections) collection = state.delivered(collection);
  const std::span<const std::uint8_t> selected = state.workspace.to_host(state.exec, flags);
  state.workspace.wait("fedreco::end_of_skim", state.exec);
  timers.add("skim", watch.seconds());
  return selected;
} catch (const std::exception&) {
  wait_for("fedreco::failed_block", state_->exec);
  throw;
}

void Engine::leave_results_on_device() { state_->leaves_results_on_device = true; }

CollectionBytes Engine::to_host(const CollectionBytes& collection) {
  if (!collection.on_device) return collection;
  CollectionBytes copy = state_->workspace.to_host(state_->exec, collection);
  wait_for("fedreco::to_host", state_->exec);
  return copy;
}

CollectionBytes Engine::to_device(CollectionBytes collection) {
  if (std::exchange(collection.on_device, true) || !on_gpu) return collection;
  const auto copy = [&](Bytes host) -> Bytes {
    const DeviceView<std::byte> device = state_->workspace.take<std::byte>(host.size());
    copy_from_host(state_->exec, device.data(), host.data(), host.size());
    return span_of(device);
  };
  collection.offsets = values_in<std::int64_t>(copy(std::as_bytes(collection.offsets)));
  for (ColumnBytes& column : collection.columns) column.bytes = copy(column.bytes);
  return collection;
}

std::span<const std::uint8_t> Engine::failed_events(const std::string& step) const {
  const auto found = state_->failed_events.find(step);
  return found == state_->failed_events.end() ? std::span<const std::uint8_t>() : found->second;
}

const std::vector<CollectionBytes>& Engine::errors() const { return state_->errors; }

void Engine::release_buffers() {
  wait_for("fedreco::release_buffers", state_->exec);
  state_->workspace = Workspace(state_->tuning);
}

const Totals<std::int64_t>& Engine::rows() const { return state_->rows; }

}  // namespace fedreco
