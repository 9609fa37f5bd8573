#pragma once

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <map>
#include <memory>

#include "core/memory_budget.hpp"
#include "core/runtime/stream_clock.hpp"
#include "core/runtime/timers.hpp"
#include "daq/check.hpp"
#include "detectors/job_config.hpp"
#include "detectors/table_cache.hpp"

namespace fedreco {

/// What the steps need while they process one block.
struct BlockContext {
  struct Lap {
    const char* name;
    const std::uint64_t* end;  ///< See note_time.
  };

  const ExecSpace& exec;
  const JobConfig& config;
  Workspace& workspace;
  std::span<const std::uint64_t> times;  ///< The time of each event, in pinned memory.
  /// Gives the entries of a table that the kernels take event by event. A block without conditions has none.
  std::function<std::vector<EntryChange>(std::string_view table)> entries_by_event;
  /// By step, in device memory: not 0 for each event that the step gave up.
  std::map<std::string, DeviceView<const std::uint8_t>> failed_events{};
  std::vector<Lap> laps{{"", note_time(exec, workspace)}};

  /// Runs a step under a name that profilers, the timers and error messages show.
  template <class Function>
  auto timed(const char* name, Function function) {
    const Kokkos::Profiling::ScopedRegion region(std::string("fedreco::") + name);
    try {
      if constexpr (std::is_void_v<decltype(function())>) {
        function();
        laps.push_back({name, note_time(exec, workspace)});
      } else {
        auto result = function();
        laps.push_back({name, note_time(exec, workspace)});
        return result;
      }
    } catch (const OutOfMemory&) {
      throw;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(std::string("step ") + name + ": " + error.what());
    }
  }

  /// Call this only after the device has finished the block.
  void add_laps_to(Timers& timers) const {
    for (std::size_t i = 1; i < laps.size(); ++i)
      timers.add(laps[i].name, 1e-9 * static_cast<double>(*laps[i].end - *laps[i - 1].end));
  }
};

/// The steps that read one detector's fragments, with their conditions on the device. Each engine has its own.
class Chain {
 public:
  virtual ~Chain() = default;

  /// Gets the tables of the job's steps onto the device, by way of the cache.
  virtual void use_conditions(const ExecSpace& exec, const JobConfig& config, const Tables& tables,
                              TableCache& cache) = 0;
  /// The block is empty for a chain that reads no fragments.
  virtual void run(BlockContext& context, const daq::CheckedBlock& block) = 0;
};

}  // namespace fedreco
