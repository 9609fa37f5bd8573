#pragma once

#include "driver/run.hpp"

namespace fedreco {

/// One output and the inputs that go into it.
struct PlannedOutput {
  io::Destination output;
  std::vector<InputSurvey> inputs;
  io::Lineage lineage{};  ///< What the job adds to the lineage of the inputs themselves.
};

/// The state of one rank that lasts for the whole job, across all its outputs.
struct RankContext {
  const Job& job;
  const RunOptions& options;
  const io::Conditions& conditions;
  std::vector<Stream> streams;
  Warn warn;
  Timers timers;             ///< The times of the main thread and of the commits.
  WorkCounters file_work{};  ///< What the threads that read and write have done.

  [[nodiscard]] WorkCounters counters() const {
    WorkCounters sum;
    for (const Stream& stream : streams) sum.add(stream.counters());
    sum.add(file_work);
    return sum;
  }
};

}  // namespace fedreco
