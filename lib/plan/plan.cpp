#include "plan/plan.hpp"

#include <algorithm>

namespace fedreco {

Plan::Plan(std::span<const Stretch> stretches, std::span<const Stretch> done) {
  for (const Stretch& stretch : stretches) {
    std::size_t first = stretch.events.first;
    const auto add_up_to = [&](std::size_t end) {
      if (end > first) left_.push_back({stretch.input, {first, end - first}, stretch.conditions_at});
      events_ += end - first;
    };
    for (; !done.empty() && done.front().input == stretch.input && done.front().events.first < stretch.events.end();
         done = done.subspan(1)) {
      add_up_to(done.front().events.first);
      first = done.front().events.end();
    }
    add_up_to(stretch.events.end());
  }
}

Stretch Plan::take(std::size_t most_events) {
  Stretch block = left_.front();
  block.events.count = std::min(block.events.count, most_events);
  events_ -= block.events.count;
  io::EventRange& rest = left_.front().events;
  rest = {block.events.end(), rest.count - block.events.count};
  if (rest.count == 0) left_.pop_front();
  return block;
}

}  // namespace fedreco
