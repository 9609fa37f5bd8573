#pragma once

#include <map>

#include "driver/messages.hpp"
#include "plan/event_queue.hpp"

namespace fedreco {

/// Reasons to stop before the output is finished, from the weakest to the strongest.
enum class Interruption : std::uint8_t {
  none,
  idle_ranks,  ///< Other ranks are idle and could join. It is ignored once all blocks are assigned.
  time_limit,  ///< It is ignored if only the assembly is left, because such a job could otherwise never end.
  signal,
};

/// The root rank's scheduler for one attempt at one output. It assigns blocks to workers on demand. With each block it
/// assigns the output chunks that have become complete, so that assembly and flushing overlap with computing.
class BlockScheduler {
 public:
  struct Settings {
    std::size_t block_events;
    bool shrinks_last_blocks;  ///< Smaller blocks at the end let all ranks finish together.
    std::optional<double> max_error_rate;
    std::vector<std::size_t> slots;  ///< How many assignments each rank may hold at a time.
    std::string output;
  };

  BlockScheduler(Settings settings, const std::vector<InputRange>& ranges, std::vector<StoredBlock> committed,
                 Assembly& assembly);

  /// Takes in a worker's reply. Throws InputError if too many events have errors.
  void take(int rank, WorkReply reply);
  /// The requests to send now, by rank.
  std::map<int, WorkRequest> requests();

  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] std::size_t events_done() const { return events_done_; }
  [[nodiscard]] bool is_finished() const;
  /// Fills in each input's checksum and number of events given up. Call it once the output is finished.
  void add_input_totals_to(std::span<InputRecord> inputs) const;
  /// An attempt does not stop before it has done one block, so that every attempt makes progress.
  [[nodiscard]] bool should_stop_for(Interruption interruption) const;

 private:
  struct InputTotals {
    std::uint64_t checksum = 0;
    std::size_t events_given_up = 0;
  };

  void check_error_rate() const;
  bool assemble_next_block();
  InputRange next_block();
  std::vector<Chunk> next_chunks(bool beside_a_block);

  Settings settings_;
  Assembly& assembly_;
  EventQueue unassigned_;
  EventQueue unassembled_;
  /// Blocks that are ready for assembly, by input and first event.
  std::map<std::pair<std::size_t, std::size_t>, StoredBlock> waiting_;
  std::map<std::size_t, InputTotals> input_totals_;  ///< Sums over the assembled blocks, by input.
  std::deque<int> free_slots_;
  std::map<int, WorkRequest> requests_;
  std::size_t all_slots_ = 0;
  std::size_t events_;
  std::size_t events_done_before_;
  std::size_t events_done_;
  std::size_t events_with_errors_ = 0;
  std::size_t chunks_out_ = 0;
  std::size_t largest_block_bytes_ = 0;
  std::int64_t copy_allowance_ = 0;
  bool columns_ended_ = false;
};

}  // namespace fedreco
