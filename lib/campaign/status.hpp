#pragma once

#include "campaign/plan.hpp"

namespace fedreco::campaign {

struct InputStatus {
  enum class State : std::uint8_t { done, pending, failed };

  std::string path;
  std::string output;
  State state = State::pending;
  /// The input's events, each counted once. All are 0 for a file that cannot be opened.
  std::size_t done = 0;
  std::size_t pending = 0;
  std::size_t failed = 0;
  std::size_t left_out = 0;  ///< By the lumi mask or --max-events.
  std::string error;
};

struct Status {
  std::vector<InputStatus> inputs;
  io::LumiMask lumis;  ///< The sections with events done, and none known to be pending or failed.
  std::size_t incomplete_lumis = 0;
};

/// Accounts for an output, finished or not, or for all of a folder. It may be used while jobs are running.
Status status(const std::filesystem::path& path, const Warn& warn);

}  // namespace fedreco::campaign
