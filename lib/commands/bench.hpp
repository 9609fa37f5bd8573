#pragma once

#include "core/runtime/timers.hpp"
#include "plan/plan.hpp"

namespace fedreco {

struct BenchResult {
  std::size_t events_loaded = 0;
  std::size_t events = 0;  ///< The events processed while the clock ran.
  double seconds = 0;
  std::size_t streams = 0;
  Timers timers;              ///< Summed over the streams.
  Totals<std::int64_t> rows;  ///< The rows that one pass over the loaded events makes.
};

/// Times what `run` computes, copies to and from a GPU included, without the files. It loads the first events that
/// share their conditions, up to 512 MiB, warms up, and goes through them in whole passes for at least `seconds`.
BenchResult bench(const Job& job, double seconds, const Warn& warn);

}  // namespace fedreco
