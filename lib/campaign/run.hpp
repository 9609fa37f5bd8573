#pragma once

#include "campaign/plan.hpp"
#include "campaign/timers.hpp"
#include "campaign/world.hpp"
#include "io/output_file.hpp"

namespace fedreco::campaign {

struct RunSummary {
  std::size_t events = 0;
  std::size_t blocks = 0;
  double seconds = 0;  ///< From opening the inputs until the output is on the disk.
  Timers timers;       ///< Summed over the ranks.
  Totals<std::int64_t> rows;
};

using Warn = std::function<void(const std::string&)>;

/// The main job. All ranks call it; all return the same summary, or throw the same error.
RunSummary run(const World& world, const Task& task, const io::Destination& output, int deflate_level,
               const Warn& warn);

}  // namespace fedreco::campaign
