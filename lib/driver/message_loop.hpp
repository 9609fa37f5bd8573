#pragma once

#include "driver/block_scheduler.hpp"
#include "driver/worker.hpp"
#include "mpi/world.hpp"

namespace fedreco {

/// What the root rank does in an attempt, in addition to being a worker like every other rank.
struct SchedulerRole {
  BlockScheduler& scheduler;
  std::function<Interruption()> interruption;
  /// How often a rank that works alone calls `interruption`. It has no message to poll for, and its threads wake it.
  std::chrono::microseconds longest_sleep;
  bool shows_progress;
};

/// Passes requests from the scheduler to the workers and replies back, until the output is written, a worker fails or
/// the job is interrupted. Then it stops the worker. All ranks call it, and only the root rank gives a `role`. It
/// throws only the scheduler's errors, and only after all ranks have stopped.
void run_message_loop(const World& world, Worker& worker, const SchedulerRole* role);

}  // namespace fedreco
