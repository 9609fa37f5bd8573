#include "driver/output/output_scheduler.hpp"

namespace fedreco {

void BlockOrder::add(Item item) {
  const StoredBlock::Key key = item.block.key();
  waiting_.emplace(key, std::move(item));
}

std::optional<BlockOrder::Item> BlockOrder::next() {
  if (has_ended()) return std::nullopt;
  const InputRange start = left_.take(0);
  auto found = waiting_.extract({start.input, start.events.first});
  if (found.empty()) return std::nullopt;
  const StoredBlock& block = found.mapped().block;
  left_.take(block.events.count);
  totals_[block.input].checksum += block.input_checksum;
  totals_[block.input].events_given_up += block.events_given_up;
  return std::move(found.mapped());
}

void BlockOrder::add_totals_to(std::span<InputRecord> inputs) const {
  for (const auto& [input, totals] : totals_) {
    inputs[input].data_checksum = totals.checksum;
    inputs[input].events_given_up = totals.events_given_up;
  }
}

}  // namespace fedreco
