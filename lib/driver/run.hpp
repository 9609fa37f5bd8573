#pragma once

#include "driver/stream.hpp"
#include "io/file/output_file.hpp"
#include "io/store/lineage.hpp"
#include "io/text/file_list.hpp"
#include "mpi/world.hpp"

namespace fedreco {

struct RunOptions {
  io::Destination output;  ///< A file, or a folder if it ends with a slash.
  io::Inputs inputs;       ///< Its files are the same as Job::inputs.
  io::Paths side_files;    ///< The other files that the command reads: lists, conditions, job file and lumi mask.
  io::Shard shard;
  int deflate_level = 0;
  double checkpoint_seconds = 60;
  std::optional<double> time_limit;
  Stopwatch since_start;
  std::optional<double> max_error_rate;
  bool skip_bad_files = false;
  bool shows_progress = true;
  Compute compute = compute_block;
  /// Prints one line of information. Any rank may call it.
  std::function<void(const std::string&)> say;
};

struct RankSummary {
  std::string host;
  std::string device;
  std::size_t streams = 0;
  std::size_t peak_memory_bytes = 0;
  std::size_t memory_budget_bytes = 0;
  WorkCounters counters;  ///< Summed over its threads.
  Timers main_thread;     ///< Includes the commits.

  static auto fields(auto& self) {
    return std::tie(self.host, self.device, self.streams, self.peak_memory_bytes, self.memory_budget_bytes,
                    self.counters, self.main_thread);
  }
};

struct RunSummary {
  enum class State : std::uint8_t { finished, finished_before, stopped };
  State state = State::finished;
  std::size_t events = 0;                     ///< The events of the whole job, including those done before.
  std::size_t events_committed = 0;           ///< It is meaningful only if the job was stopped.
  std::vector<std::string> skipped;           ///< The error of each input that was skipped.
  std::vector<io::MissingFile> not_imported;  ///< Files that belong to the job, but that the import did not deliver.
  std::size_t events_given_up = 0;
  double seconds = 0;              ///< From opening the inputs until the output is on the disk.
  std::vector<RankSummary> ranks;  ///< What this command did.

  [[nodiscard]] WorkCounters total() const;
};

/// Runs `fedreco run`. All ranks call it, and all return the same state or throw the same error.
RunSummary run(const World& world, const Job& job, const RunOptions& options, const Warn& warn);

}  // namespace fedreco
