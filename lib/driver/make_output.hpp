#pragma once

#include "driver/message_loop.hpp"
#include "driver/rank_context.hpp"

namespace fedreco {

struct OutputResult {
  bool is_finished = false;
  std::size_t events = 0;
  std::size_t events_done_before = 0;
  std::size_t events_committed = 0;  ///< It is set only if the output is not finished.
  std::vector<std::string> skipped;  ///< The error of each input that was skipped.
  std::size_t events_given_up = 0;   ///< It is set only if the output is finished.

  static OutputResult of_finished(const JobRecord& record);

  static auto fields(auto& self) {
    return std::tie(self.is_finished, self.events, self.events_done_before, self.events_committed, self.skipped,
                    self.events_given_up);
  }
};

/// Whether this rank has had a signal or has reached the time limit.
Interruption own_interruption(const RunOptions& options);

struct OutputOptions {
  std::function<Interruption()> interruption;
  bool is_in_folder;  ///< An output in a folder shows no progress, and is not written if its input is bad.
};

/// Starts or resumes one output, and works until it is finished or interrupted. All ranks call it, and all return the
/// same result or throw the same error.
OutputResult make_output(const World& world, RankContext& context, PlannedOutput planned,
                         const OutputOptions& output_options);

}  // namespace fedreco
