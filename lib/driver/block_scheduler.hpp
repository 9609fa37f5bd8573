#pragma once

#include <map>

#include "driver/messages.hpp"
#include "plan/event_queue.hpp"

namespace fedreco {

/// Reasons to stop before the output is finished, from the weakest up.
enum class Interruption : std::uint8_t {
  none,
  idle_ranks,  ///< Others could help. Not worth it once all blocks are dealt.
  time_limit,  ///< It spares an attempt that has only the assembly left, which could otherwise never end.
  signal,
};

/// The first rank's bookkeeping for one attempt at one output. It deals blocks on demand, and with each the chunks of
/// the output that have become complete, so that the assembly and its flush overlap with the computing.
class BlockScheduler {
 public:
  struct Settings {
    std::size_t block_events;
    bool shrinks_last_blocks;  ///< So that all ranks end together.
    std::optional<double> max_error_rate;
    std::vector<std::size_t> slots;  ///< By rank.
    std::string output;
  };

  BlockScheduler(Settings settings, const std::vector<InputRange>& ranges, std::vector<StoredBlock> committed,
                 Assembly& assembly);

  /// Throws InputError if too many events have errors.
  void take(int rank, WorkReply reply);
  /// What is to be sent now, by rank.
  std::map<int, WorkRequest> requests();

  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] std::size_t events_done() const { return events_done_; }
  [[nodiscard]] bool is_finished() const;
  /// Once it is finished: fills in what only the blocks can tell of each input.
  void add_input_totals_to(std::span<InputRecord> inputs) const;
  /// Never before a block is done, so that every attempt brings the job on.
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
  std::map<std::pair<std::size_t, std::size_t>, StoredBlock> waiting_;  ///< By input and first event.
  std::map<std::size_t, InputTotals> input_totals_;                     ///< By input, of the assembled blocks.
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
