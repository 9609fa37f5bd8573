#pragma once

#include "driver/stream.hpp"
#include "io/file/output_file.hpp"
#include "io/store/lineage.hpp"
#include "io/text/file_list.hpp"
#include "mpi/world.hpp"

namespace fedreco {

struct RunOptions {
  io::Destination output;  ///< A file, or a folder if it ends with a slash.
  io::Inputs inputs;       ///< Its files are the task's.
  io::Paths side_files;    ///< All else that the command reads: lists, conditions, job file and mask.
  io::Shard shard;
  int deflate_level = 0;
  double checkpoint_seconds = 60;
  std::optional<double> time_limit;
  Stopwatch since_start;
  std::optional<double> max_error_rate;
  bool skip_bad_files = false;
  /// For a line of news. Any rank may call it.
  std::function<void(const std::string&)> say;
};

struct RankSummary {
  std::string host;
  std::string device;
  std::size_t streams = 0;
  std::size_t peak_memory_bytes = 0;
  std::size_t memory_budget_bytes = 0;
  WorkCounters counters;  ///< Summed over its streams.
  Timers main_thread;     ///< With the commits.

  static auto fields(auto& self) {
    return std::tie(self.host, self.device, self.streams, self.peak_memory_bytes, self.memory_budget_bytes,
                    self.counters, self.main_thread);
  }
};

struct RunSummary {
  enum class State : std::uint8_t { finished, finished_before, stopped };
  State state = State::finished;
  std::size_t events = 0;                     ///< Of the whole job.
  std::size_t events_committed = 0;           ///< When it was stopped.
  std::vector<std::string> skipped;           ///< Why, for each input that was.
  std::vector<io::MissingFile> not_imported;  ///< Files that it was meant to get events of.
  std::size_t events_given_up = 0;
  double seconds = 0;              ///< From opening the inputs until the output is on the disk.
  std::vector<RankSummary> ranks;  ///< What this command did.

  [[nodiscard]] WorkCounters total() const;
};

/// The main job. All ranks call it; all return the same state, or throw the same error.
RunSummary run(const World& world, const Job& job, const RunOptions& options, const Warn& warn);

}  // namespace fedreco
