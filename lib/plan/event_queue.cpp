#include "plan/event_queue.hpp"

#include <algorithm>

namespace fedreco {

EventQueue::EventQueue(std::span<const InputRange> ranges, std::span<const InputRange> done) {
  for (const InputRange& range : ranges) {
    std::size_t first = range.events.first;
    const auto add_up_to = [&](std::size_t end) {
      if (end > first) left_.push_back({range.input, {first, end - first}, range.conditions_at});
      events_ += end - first;
    };
    for (; !done.empty() && done.front().input == range.input && done.front().events.first < range.events.end();
         done = done.subspan(1)) {
      add_up_to(done.front().events.first);
      first = done.front().events.end();
    }
    add_up_to(range.events.end());
  }
}

InputRange EventQueue::take(std::size_t most_events) {
  InputRange block = left_.front();
  block.events.count = std::min(block.events.count, most_events);
  events_ -= block.events.count;
  io::EventRange& rest = left_.front().events;
  rest = {block.events.end(), rest.count - block.events.count};
  if (rest.count == 0) left_.pop_front();
  return block;
}

}  // namespace fedreco
