#include "campaign/block_reader.hpp"

namespace fedreco::campaign {

BlockReader::BlockReader(const Task& task) : inputs_(task.inputs), allow_builtin_(task.allow_builtin) {
  for (const Step& step : task.job.active_steps()) detectors_.insert(step.detector);
}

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
  for (const daq::Detector detector : detectors_) {
    const std::vector<std::int64_t> offsets = file_of(block).byte_offsets(detector, block.events);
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
  for (const daq::Detector detector : detectors_)
    input[detector] = file_of(block).read_block(detector, block.events, pinned);
  input.times =
      pinned.copy_of(members_of<std::uint64_t>(file_of(block).headers(block.events), &daq::EventHeader::time));
  input.is_simulated = allow_builtin_ || file_of(block).made_by_simulate();
  return input;
}

BlockInput empty_block(Arena& pinned) {
  const auto offsets = pinned.copy_of(std::vector<std::uint32_t>{0});
  BlockInput input;
  for (daq::FedBlock& block : input.blocks) block.offsets = offsets;
  return input;
}

}  // namespace fedreco::campaign
