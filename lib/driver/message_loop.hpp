#pragma once

#include "driver/block_scheduler.hpp"
#include "driver/worker.hpp"
#include "mpi/world.hpp"

namespace fedreco {

/// The first rank's share of an attempt, beside the work that it does like any other.
struct SchedulerRole {
  BlockScheduler& scheduler;
  /// Called every few milliseconds.
  std::function<Interruption()> interruption;
  bool shows_progress;
};

/// Passes orders and reports between the ranks until the output is assembled, a rank is in trouble or the job is
/// interrupted, and dismisses the crew. All ranks call it, the first with a Lead. Only the coordinator's errors are
/// thrown, and only when all ranks have stopped.
void run_message_loop(const World& world, Worker& worker, const SchedulerRole* role);

}  // namespace fedreco
