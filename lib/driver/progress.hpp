#pragma once

#include <cstddef>

#include "core/runtime/timers.hpp"

namespace fedreco {

/// Shows progress on standard error. A terminal gets a bar. A log gets one line for each tenth of the job, and at least
/// one line per minute.
class Progress {
 public:
  Progress(std::size_t total_events, std::size_t done_before);
  /// Ends the bar's line.
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void update(std::size_t events_done);

 private:
  std::size_t total_;
  std::size_t done_before_;
  bool on_terminal_;
  bool has_printed_ = false;
  std::size_t printed_events_;
  Stopwatch since_start_;
  Stopwatch since_print_;
};

}  // namespace fedreco
