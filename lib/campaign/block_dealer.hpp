#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "campaign/world.hpp"

namespace fedreco::campaign {

/// Hands out block numbers on demand. Rank r starts with block r and asks for its next while it works, so it never
/// waits for the answer. A thread of the first rank answers, while that rank works like the others.
///
/// Plain messages, because one-sided MPI is missing or makes no progress on many networks. The first rank must not
/// call MPI while its dealer lives.
class BlockDealer {
 public:
  BlockDealer(const World& world, std::size_t blocks);
  /// A rank that leaves before the blocks ran out has failed, and ends the dealing for all.
  ~BlockDealer();
  BlockDealer(const BlockDealer&) = delete;
  BlockDealer& operator=(const BlockDealer&) = delete;

  /// `events_done` counts this rank's since its last call.
  std::optional<std::size_t> next(std::size_t events_done);

  /// On the first rank: the events that any rank has reported done.
  [[nodiscard]] std::size_t events_done() const { return static_cast<std::size_t>(events_done_.load()); }

 private:
  std::int64_t deal(std::int64_t request);
  void serve(std::int64_t clients);
  std::int64_t take_answer();

  bool is_server_;
  std::int64_t blocks_;
  std::optional<std::int64_t> first_block_;
  bool awaits_answer_ = false;
  std::atomic<std::int64_t> undealt_;
  std::atomic<std::int64_t> events_done_ = 0;
  std::thread server_;
};

}  // namespace fedreco::campaign
