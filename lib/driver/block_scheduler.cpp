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
                               std::span<const StoredBlock> committed, OutputScheduler& output)
    : settings_(std::move(settings)),
      output_(output),
      unassigned_(ranges, ranges_of(committed)),
      events_(output.order().events()),
      events_done_before_(events_ - unassigned_.events()),
      events_done_(events_done_before_) {
  for (const StoredBlock& block : committed) events_with_errors_ += block.events_with_errors;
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
  output_.take(rank, reply, requests_);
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

WorkRequests BlockScheduler::requests() {
  output_.direct(requests_);
  for (; !free_slots_.empty(); free_slots_.pop_front()) {
    Assignment assignment;
    if (unassigned_.events() > 0) assignment.block = next_block();
    output_.add_work(assignment);
    if (assignment.empty()) break;
    requests_[free_slots_.front()].assignments.push_back(std::move(assignment));
  }
  return std::exchange(requests_, {});
}

WorkRequests BlockScheduler::closing_requests() {
  output_.direct(requests_);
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

bool BlockScheduler::should_stop_for(Interruption interruption) const {
  const bool has_done_a_block = events_done_ > events_done_before_;
  if (interruption == Interruption::idle_ranks) return has_done_a_block && unassigned_.events() > 0;
  if (interruption == Interruption::time_limit) return has_done_a_block;
  return interruption == Interruption::signal && (has_done_a_block || events_done_ == events_);
}

}  // namespace fedreco
