#pragma once

#include "driver/output/output_scheduler.hpp"

namespace fedreco {

/// Reasons to stop before the output is finished, from the weakest to the strongest.
enum class Interruption : std::uint8_t {
  none,
  idle_ranks,  ///< Other ranks are idle and could join. It is ignored once all blocks are assigned.
  time_limit,  ///< It is ignored if only copying is left, because such a job could otherwise never end.
  signal,
};

/// The root rank's scheduler for one attempt at one output. It assigns blocks to workers on demand, and leaves the
/// writing of their results to an OutputScheduler.
class BlockScheduler {
 public:
  struct Settings {
    std::size_t block_events;
    bool shrinks_last_blocks;  ///< Smaller blocks at the end let all ranks finish together.
    std::optional<double> max_error_rate;
    std::vector<std::size_t> slots;  ///< How many assignments each rank may hold at a time.
    std::string output;
  };

  BlockScheduler(Settings settings, const std::vector<InputRange>& ranges, std::span<const StoredBlock> committed,
                 OutputScheduler& output);

  /// Takes in a worker's reply. Throws InputError if too many events have errors.
  void take(int rank, WorkReply reply);
  /// The requests to send now.
  WorkRequests requests();
  /// The requests that give the finished blocks their places, without any new work. Send them before a stop.
  WorkRequests closing_requests();

  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] std::size_t events_done() const { return events_done_; }
  [[nodiscard]] bool is_finished() const { return output_.is_finished(); }
  /// An attempt does not stop before it has done one block, so that every attempt makes progress.
  [[nodiscard]] bool should_stop_for(Interruption interruption) const;

 private:
  void check_error_rate() const;
  InputRange next_block();

  Settings settings_;
  OutputScheduler& output_;
  EventQueue unassigned_;
  std::deque<int> free_slots_;
  WorkRequests requests_;
  std::size_t all_slots_ = 0;
  std::size_t events_;
  std::size_t events_done_before_;
  std::size_t events_done_;
  std::size_t events_with_errors_ = 0;
};

}  // namespace fedreco
