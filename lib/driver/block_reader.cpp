#include "driver/block_reader.hpp"

namespace fedreco {

BlockReader::BlockReader(const Job& job) {
  for (const Step& step : job.config.active_steps()) detectors_.insert(step.detector);
}

void BlockReader::open(const std::filesystem::path& path) {
  if (!file_ || file_->file().file().path() != path) file_ = std::make_unique<io::RawReader>(path);
}

io::EventRange BlockReader::first_launch(io::EventRange events) const {
  // Working memory is up to 20 times the raw data. The fixed tables of an event count as this many bytes of raw data.
  constexpr std::int64_t event_overhead = 4 << 10;
  const std::int64_t most_bytes = Backend::is_gpu() ? 256 << 20 : 24 << 20;
  events.count = std::min<std::size_t>(events.count, most_bytes / event_overhead);
  std::vector<std::int64_t> weights(events.count, event_overhead);
  for (const daq::Detector detector : detectors_) {
    const std::vector<std::int64_t> offsets = file_->byte_offsets(detector, events);
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] += offsets[i + 1] - offsets[i];
  }
  std::size_t count = 1;
  for (std::int64_t bytes = weights.front(); count < events.count; ++count) {
    bytes += weights[count];
    if (bytes > most_bytes) break;
  }
  return {events.first, count};
}

BlockInput BlockReader::read(io::EventRange events, Arena& pinned) const {
  BlockInput input;
  for (const daq::Detector detector : detectors_) input[detector] = file_->read_block(detector, events, pinned);
  input.headers = file_->headers(events);
  input.times = pinned.copy_of(members_of<std::uint64_t>(input.headers, &daq::EventHeader::time));
  return input;
}

BlockInput empty_block(Arena& pinned) {
  const auto offsets = pinned.copy_of(std::vector<std::uint32_t>{0});
  BlockInput input;
  for (daq::FedBlock& block : input.blocks) block.offsets = offsets;
  return input;
}

}  // namespace fedreco
