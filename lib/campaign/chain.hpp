#pragma once

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <map>
#include <memory>

#include "campaign/engine.hpp"
#include "daq/check.hpp"

namespace fedreco::campaign {

/// What the steps of one block work with.
struct BlockContext {
  const ExecSpace& exec;
  const Job& job;
  Workspace& workspace;
  Timers& timers;
  std::span<const std::uint64_t> times;  ///< Of the events, in pinned memory.
  bool is_simulated;                     ///< See BlockInput.
  /// By step, in device memory: not 0 for each event that the step gave up.
  std::map<std::string, std::span<const std::uint8_t>> failed_events;

  template <class Function>
  auto timed(const char* name, Function function) const {
    const Kokkos::Profiling::ScopedRegion region(std::string("fedreco::") + name);
    const Stopwatch watch;
    const auto stop = [&] {
      exec.fence("fedreco::end_of_step");
      timers.add(name, watch.seconds());
    };
    if constexpr (std::is_void_v<decltype(function())>) {
      function();
      stop();
    } else {
      auto result = function();
      stop();
      return result;
    }
  }
};

/// The steps that read one detector's fragments, with their conditions on the device.
class Chain {
 public:
  virtual ~Chain() = default;

  /// Copies the tables of the job's steps into `memory`.
  virtual void use_conditions(const ExecSpace& exec, const Job& job, const io::Conditions& conditions, io::RunLumi at,
                              Arena& memory) = 0;
  virtual void run(BlockContext& context, const daq::CheckedBlock& block) const = 0;
};

}  // namespace fedreco::campaign
