#include "campaign/block_reader.hpp"

namespace fedreco::campaign {

const io::RawReader& BlockReader::file_of(const Stretch& block) {
  if (!file_ || open_input_ != block.input) file_ = std::make_unique<io::RawReader>(inputs_.at(block.input));
  open_input_ = block.input;
  return *file_;
}

std::vector<Stretch> BlockReader::split(const Stretch& block) {
  // Working memory is up to 20 times the raw data. An event's fixed tables count as this much of it.
  constexpr std::int64_t event_overhead = 4 << 10;
  const std::int64_t most_bytes = Backend::is_gpu() ? 256 << 20 : 24 << 20;
  std::vector<std::int64_t> weights(block.events.count, event_overhead);
  for (const Step& step : steps_) {
    const std::vector<std::int64_t> offsets = file_of(block).byte_offsets(step.detector, block.events);
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] += offsets[i + 1] - offsets[i];
  }
  std::vector<Stretch> pieces;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (pieces.empty() || bytes + weights[i] > most_bytes) {
      pieces.push_back({block.input, {block.events.first + i, 0}, block.first_output_event + i, block.conditions_at});
      bytes = 0;
    }
    ++pieces.back().events.count;
    bytes += weights[i];
  }
  return pieces;
}

BlockInput BlockReader::read(const Stretch& block, Arena& pinned) {
  BlockInput input;
  for (const Step& step : steps_) {
    daq::FedBlock& own = input[step.detector];
    if (own.offsets.empty()) own = file_of(block).read_block(step.detector, block.events, pinned);
  }
  return input;
}

BlockInput empty_block(Arena& pinned) {
  const auto offsets = pinned.copy_of(std::vector<std::uint32_t>{0});
  BlockInput input;
  for (daq::FedBlock& block : input.blocks) block.offsets = offsets;
  return input;
}

}  // namespace fedreco::campaign
