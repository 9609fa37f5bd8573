#pragma once

#include "driver/run.hpp"

namespace fedreco {

/// One output and the inputs that go into it.
struct PlannedOutput {
  io::Destination output;
  std::vector<InputSurvey> inputs;
  io::Lineage lineage{};  ///< Beside that of the inputs themselves.
};

/// What a rank brings to every output.
struct RankContext {
  const Job& job;
  const RunOptions& options;
  const io::Conditions& conditions;
  std::vector<Stream> streams;
  Warn warn;
  Timers timers;  ///< Of the main thread and the commits.
};

}  // namespace fedreco
