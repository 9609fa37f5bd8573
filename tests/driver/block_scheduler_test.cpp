#include "driver/block_scheduler.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "driver/output/assembly_scheduler.hpp"

namespace fedreco {
namespace {

/// Simulates ranks with one stream each that work for a scheduler. Time is counted in ticks.
class Scheduling : public testing::Test {
 protected:
  struct Rank {
    int ticks_per_event;
    std::deque<Assignment> queue;
    std::size_t ticks_spent;
  };

  ~Scheduling() override { std::filesystem::remove(path_); }

  /// Returns the ticks until the output is finished.
  int play(const std::vector<int>& ticks_per_event, const std::vector<StoredBlock>& committed = {}) {
    std::vector<Rank> ranks;
    for (const int ticks : ticks_per_event) ranks.push_back({ticks, {}, 0});
    const std::vector<InputRange> ranges{{0, {0, events}, {}}};
    const Schema schema{{"events", false, {{"event", "", ValueType::of<std::uint64_t>()}}}};
    AssemblyScheduler output(Assembly(path_, schema, 0, false), ranges, committed);
    BlockScheduler scheduler({16, true, {}, std::vector<std::size_t>(ranks.size(), 2), ""}, ranges, committed, output);
    int tick = 0;
    for (; !scheduler.is_finished() && tick < 100'000; ++tick) {
      for (auto& [rank, request] : scheduler.requests()) {
        std::ranges::move(request.assignments, std::back_inserter(ranks[rank].queue));
      }
      for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
        if (auto reply = work_for_a_tick(ranks[rank])) scheduler.take(static_cast<int>(rank), *reply);
      }
    }
    return tick;
  }

  static StoredBlock stored(io::EventRange range) {
    return {1, 0, range, 8 * range.first, 8 * range.count, 0, {range.count}};
  }

  static constexpr std::size_t events = 1000;
  std::vector<int> times_computed = std::vector<int>(events);
  std::vector<std::size_t> assembled;

 private:
  std::optional<WorkReply> work_for_a_tick(Rank& rank) {
    if (rank.queue.empty()) return std::nullopt;
    const Assignment& assignment = rank.queue.front();
    const io::EventRange range = assignment.block.value_or(InputRange{}).events;
    if (++rank.ticks_spent < range.count * rank.ticks_per_event) return std::nullopt;
    WorkReply reply;
    reply.free_slots = 1;
    reply.events = range.count;
    reply.chunks_written = assignment.chunks.size();
    if (range.count > 0) reply.blocks.push_back(stored(range));
    for (std::size_t event = range.first; event < range.end(); ++event) ++times_computed[event];
    for (const Chunk& chunk : assignment.chunks) {
      for (const Chunk::Piece& piece : chunk.pieces) {
        for (std::size_t at = 0; at < piece.bytes; at += 8) assembled.push_back((piece.offset + at) / 8);
      }
    }
    rank.queue.pop_front();
    rank.ticks_spent = 0;
    return reply;
  }

  std::filesystem::path path_ = testing::TempDir() + "fedreco-frame-" + std::to_string(std::random_device()());
};

TEST_F(Scheduling, ARankFourTimesSlowerHoldsNobodyUp) {
  const double ideal = events / (3 + 0.25);
  EXPECT_LT(play({4, 1, 1, 1}), 1.05 * ideal);
  EXPECT_EQ(times_computed, std::vector<int>(events, 1));
}

TEST_F(Scheduling, OnlyTheGapsBetweenCommittedBlocksAreComputedAndAllIsAssembledInOrder) {
  play({1, 3}, {stored({0, 5}), stored({5, 2}), stored({100, 33}), stored({999, 1})});
  for (std::size_t event = 0; event < events; ++event) {
    const bool is_committed = event < 7 || (event >= 100 && event < 133) || event == 999;
    EXPECT_EQ(times_computed[event], is_committed ? 0 : 1) << event;
  }
  std::vector<std::size_t> in_order(events);
  std::iota(in_order.begin(), in_order.end(), 0);
  EXPECT_EQ(assembled, in_order);
}

}  // namespace
}  // namespace fedreco
