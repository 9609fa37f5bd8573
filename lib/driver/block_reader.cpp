#include "driver/block_reader.hpp"

namespace fedreco {

void BlockReader::open(const std::filesystem::path& path) {
  if (file_ && path_ == path) return;
  file_ = job_.open(path);
  path_ = path;
}

io::EventRange BlockReader::first_launch(io::EventRange events) const {
  events.count = std::min(events.count, job_.launch_limit.most_events());
  return {events.first, job_.launch_limit.events_that_fit(file_->bytes_to_read(detectors_, events))};
}

BlockInput BlockReader::read(io::EventRange events, Arena& pinned) const {
  io::RawBlock raw = file_->read(detectors_, events, pinned);
  BlockInput input{raw.blocks, {}, {}, std::move(raw.import_errors)};
  input.set_headers(std::move(raw.headers), pinned);
  return input;
}

}  // namespace fedreco
