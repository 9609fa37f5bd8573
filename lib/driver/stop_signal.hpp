#pragma once

#include <atomic>
#include <csignal>

namespace fedreco {

/// Becomes true on SIGUSR1 or SIGTERM, after catch_stop_signals has been called.
inline std::atomic<bool> has_stop_signal = false;

inline void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { has_stop_signal = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGTERM}) sigaction(signal, &action, nullptr);
}

}  // namespace fedreco
