#include "engine/block_input.hpp"

#include "core/table.hpp"

namespace fedreco {
namespace {

/// The fixed tables of an event count as this many bytes of raw data.
constexpr std::int64_t event_overhead = 4 << 10;

}  // namespace

void BlockInput::set_headers(std::vector<daq::EventHeader> event_headers, Arena& pinned) {
  headers = std::move(event_headers);
  times = pinned.copy_of(members_of<std::uint64_t>(headers, &daq::EventHeader::time));
}

BlockInput empty_block(Arena& pinned) {
  const auto offsets = pinned.copy_of(std::vector<std::uint32_t>{0});
  BlockInput input;
  for (daq::FedBlock& block : input.blocks) block.offsets = offsets;
  return input;
}

std::set<daq::Detector> detectors_read_by(const JobConfig& config) {
  std::set<daq::Detector> detectors;
  for (const Step& step : config.active_steps()) detectors.insert(step.detector);
  return detectors;
}

std::size_t LaunchLimit::events_that_fit(std::span<const std::int64_t> event_bytes) const {
  std::size_t count = 1;
  for (std::int64_t sum = event_bytes.front() + event_overhead; count < event_bytes.size(); ++count) {
    sum += event_bytes[count] + event_overhead;
    if (sum > bytes) break;
  }
  return count;
}

std::size_t LaunchLimit::most_events() const { return bytes / event_overhead; }

}  // namespace fedreco
