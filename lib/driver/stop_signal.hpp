#pragma once

#include <atomic>
#include <csignal>

namespace fedreco {

/// Set by SIGUSR1 or SIGTERM, once they are caught.
inline std::atomic<bool> has_stop_signal = false;

inline void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { has_stop_signal = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGTERM}) sigaction(signal, &action, nullptr);
}

}  // namespace fedreco
