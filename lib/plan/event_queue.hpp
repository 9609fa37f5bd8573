#pragma once

#include <deque>

#include "plan/plan.hpp"

namespace fedreco {

/// The events that are still to be done, in input order.
class EventQueue {
 public:
  /// `done` must be sorted, and each of its ranges must lie within one of `ranges`.
  explicit EventQueue(std::span<const InputRange> ranges, std::span<const InputRange> done = {});

  [[nodiscard]] std::size_t events() const { return events_; }
  /// Removes the next block. There must be events left.
  InputRange take(std::size_t most_events);

 private:
  std::deque<InputRange> left_;
  std::size_t events_ = 0;
};

}  // namespace fedreco
