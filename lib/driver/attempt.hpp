#pragma once

#include "driver/coordinator.hpp"
#include "driver/crew.hpp"
#include "mpi/world.hpp"

namespace fedreco {

/// The first rank's share of an attempt, beside the work that it does like any other.
struct Lead {
  Coordinator& coordinator;
  /// Called every few milliseconds.
  std::function<Interruption()> interruption;
  bool shows_progress;
};

/// Passes orders and reports between the ranks until the output is assembled, a rank is in trouble or the job is
/// interrupted, and dismisses the crew. All ranks call it, the first with a Lead. Only the coordinator's errors are
/// thrown, and only when all ranks have stopped.
void work_until_the_end(const World& world, Crew& crew, const Lead* lead);

}  // namespace fedreco
