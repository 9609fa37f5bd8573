#include "driver/block_reader.hpp"

namespace fedreco {

void BlockReader::open(const std::filesystem::path& path) {
  if (!file_ || file_->file().file().path() != path) file_ = std::make_unique<io::RawReader>(path);
}

io::EventRange BlockReader::first_launch(io::EventRange events) const {
  events.count = std::min(events.count, most_events_per_launch());
  std::vector<std::int64_t> bytes(events.count);
  for (const daq::Detector detector : detectors_) {
    const std::vector<std::int64_t> own = file_->bytes_to_read(detector, events);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] += own[i];
  }
  return {events.first, events_in_first_launch(bytes)};
}

BlockInput BlockReader::read(io::EventRange events, Arena& pinned) const {
  BlockInput input;
  for (const daq::Detector detector : detectors_) input[detector] = file_->read_block(detector, events, pinned);
  input.set_headers(file_->headers(events), pinned);
  return input;
}

}  // namespace fedreco
