#include "driver/block_scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace fedreco {
namespace {

std::vector<InputRange> ranges_of(std::span<const StoredBlock> blocks) {
  std::vector<InputRange> ranges;
  for (const StoredBlock& block : blocks) ranges.push_back({block.input, block.events, {}});
  return ranges;
}

}  // namespace

BlockScheduler::BlockScheduler(Settings settings, const std::vector<InputRange>& ranges,
                               std::vector<StoredBlock> committed, Assembly& assembly)
    : settings_(std::move(settings)),
      assembly_(assembly),
      unassigned_(ranges, ranges_of(committed)),
      unassembled_(ranges),
      events_(unassembled_.events()),
      events_done_before_(events_ - unassigned_.events()),
      events_done_(events_done_before_) {
  for (StoredBlock& block : committed) {
    events_with_errors_ += block.events_with_errors;
    const std::pair start(block.input, block.events.first);
    waiting_.emplace(start, std::move(block));
  }
  // Every rank gets its first block before any gets its second.
  for (std::size_t level = 0; level < std::ranges::max(settings_.slots); ++level) {
    for (std::size_t rank = 0; rank < settings_.slots.size(); ++rank) {
      if (level < settings_.slots[rank]) free_slots_.push_back(static_cast<int>(rank));
    }
  }
  all_slots_ = free_slots_.size();
  check_error_rate();
}

void BlockScheduler::take(int rank, WorkReply reply) {
  free_slots_.insert(free_slots_.end(), reply.free_slots, rank);
  events_done_ += reply.events;
  events_with_errors_ += reply.events_with_errors;
  chunks_out_ -= reply.chunks_written;
  for (StoredBlock& block : reply.blocks) {
    // A resumed job starts its assembly again. So that it still computes while it catches up, it may copy only two
    // bytes into the output for each new byte that it computes.
    copy_allowance_ += 2 * static_cast<std::int64_t>(block.bytes);
    largest_block_bytes_ = std::max<std::size_t>(largest_block_bytes_, block.bytes);
    const std::pair start(block.input, block.events.first);
    waiting_.emplace(start, std::move(block));
  }
  for (Chunk::Place& place : reply.compressed) {
    assembly_.give_address(place);
    requests_[rank].placed.push_back(place);
  }
  check_error_rate();
}

void BlockScheduler::check_error_rate() const {
  constexpr std::size_t least_events = 100;
  if (!settings_.max_error_rate || events_done_ < std::min(least_events, events_)) return;
  // Before the last event, allow a statistical fluctuation of three standard deviations.
  const double allowed = *settings_.max_error_rate * static_cast<double>(events_done_);
  const double chance = events_done_ == events_ ? 0 : 3 * std::sqrt(allowed * (1 - *settings_.max_error_rate));
  if (static_cast<double>(events_with_errors_) <= allowed + chance) return;
  throw InputError(settings_.output,
                   fmt::format("{} of {} events have error records, which is more than --max-error-rate {} allows. "
                               "Check that the conditions are the right ones for these events",
                               events_with_errors_, events_done_, *settings_.max_error_rate));
}

std::map<int, WorkRequest> BlockScheduler::requests() {
  for (; !free_slots_.empty(); free_slots_.pop_front()) {
    Assignment assignment;
    if (unassigned_.events() > 0) assignment.block = next_block();
    assignment.chunks = next_chunks(assignment.block.has_value());
    if (!assignment.block && assignment.chunks.empty()) break;
    requests_[free_slots_.front()].assignments.push_back(std::move(assignment));
  }
  return std::exchange(requests_, {});
}

InputRange BlockScheduler::next_block() {
  // A rank may be this many times slower than the others, and still finish with them.
  constexpr std::size_t slowest_rank = 4;
  const std::size_t usual = settings_.block_events;
  // The first round assigns up to half of the events, so that a small job has the same block size and memory use as a
  // large job.
  const bool is_first_round = events_done_ == events_done_before_;
  const std::size_t fair =
      is_first_round ? (events_ - events_done_) / (2 * all_slots_) : unassigned_.events() / (slowest_rank * all_slots_);
  return unassigned_.take(settings_.shrinks_last_blocks ? std::clamp(fair, (usual + 15) / 16, usual) : usual);
}

std::vector<Chunk> BlockScheduler::next_chunks(bool beside_a_block) {
  constexpr std::size_t usual_bytes = std::size_t{8} << 20U;
  constexpr std::size_t bytes_like_a_read = 4096;
  const std::size_t most_bytes = std::max(usual_bytes, beside_a_block ? 2 * largest_block_bytes_ : 0);
  std::vector<Chunk> chunks;
  for (std::size_t bytes = 0; bytes < most_bytes && (!beside_a_block || copy_allowance_ > 0);) {
    if (assembly_.has_ready_chunk()) {
      const Chunk& chunk = chunks.emplace_back(assembly_.take_chunk());
      bytes += chunk.place.plain_bytes + chunk.pieces.size() * bytes_like_a_read;
      copy_allowance_ -= static_cast<std::int64_t>(chunk.place.plain_bytes);
    } else if (!assemble_next_block()) {
      break;
    }
  }
  chunks_out_ += chunks.size();
  return chunks;
}

bool BlockScheduler::assemble_next_block() {
  if (unassembled_.events() == 0) {
    if (std::exchange(columns_ended_, true)) return false;
    assembly_.end_columns();
    return true;
  }
  const InputRange next = unassembled_.take(0);
  const auto block = waiting_.find({next.input, next.events.first});
  if (block == waiting_.end()) return false;
  unassembled_.take(block->second.events.count);
  assembly_.append(block->second);
  input_totals_[next.input].checksum += block->second.input_checksum;
  input_totals_[next.input].events_given_up += block->second.events_given_up;
  waiting_.erase(block);
  return true;
}

bool BlockScheduler::is_finished() const { return columns_ended_ && !assembly_.has_ready_chunk() && chunks_out_ == 0; }

void BlockScheduler::add_input_totals_to(std::span<InputRecord> inputs) const {
  for (const auto& [input, counters] : input_totals_) {
    inputs[input].data_checksum = counters.checksum;
    inputs[input].events_given_up = counters.events_given_up;
  }
}

bool BlockScheduler::should_stop_for(Interruption interruption) const {
  const bool has_done_a_block = events_done_ > events_done_before_;
  if (interruption == Interruption::idle_ranks) return has_done_a_block && unassigned_.events() > 0;
  if (interruption == Interruption::time_limit) return has_done_a_block;
  return interruption == Interruption::signal && (has_done_a_block || events_done_ == events_);
}

}  // namespace fedreco
