#include "driver/input_checksum.hpp"

#include "io/file/checksums.hpp"

namespace fedreco {
namespace {

std::uint32_t add_fragments(std::uint32_t crc, const daq::FedBlock& block, std::size_t event) {
  if (block.offsets.empty()) return crc;
  const auto fragments = block.fragments.subspan(block.offsets[event], block.offsets[event + 1] - block.offsets[event]);
  if (fragments.empty()) return crc;
  for (const daq::Fragment& fragment : fragments)
    crc = io::crc32c(bytes_of(std::array{fragment.fed, fragment.size}), crc);
  const std::size_t start = std::size_t{fragments.front().first_word} * daq::word_bytes;
  const std::size_t end = std::size_t{fragments.back().first_word} * daq::word_bytes + fragments.back().size;
  return io::crc32c(block.bytes.subspan(start, end - start), crc);
}

}  // namespace

std::uint64_t checksum_of_input(const BlockInput& input, std::size_t first) {
  std::uint64_t sum = 0;
  for (std::size_t event = 0; event < input.headers.size(); ++event) {
    const daq::EventHeader& header = input.headers[event];
    std::uint32_t crc = io::crc32c(bytes_of(std::array<std::uint64_t, 8>{
        first + event, header.run, header.lumi, header.event, header.time, static_cast<std::uint64_t>(header.bx),
        static_cast<std::uint64_t>(header.orbit), header.simulated ? 1U : 0U}));
    crc = io::crc32c(bytes_of(input.import_errors[event]), crc);
    for (const daq::FedBlock& block : input.blocks) crc = add_fragments(crc, block, event);
    // One edit flips the same bits in every event's CRC, and in a plain sum those flips could cancel.
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
    const std::uint64_t spread = (crc + std::uint64_t{1}) * odd;
    sum += (spread ^ spread >> 32U) * odd;
  }
  return sum;
}

std::uint64_t checksum_of_input(const Job& job, const std::filesystem::path& path,
                                std::span<const io::EventRange> ranges) {
  constexpr std::size_t events_at_once = 16;
  BlockReader reader(job);
  reader.open(path);
  Arena pinned(Memory::pinned);
  std::uint64_t sum = 0;
  for (const io::EventRange& range : ranges) {
    for (std::size_t first = range.first; first < range.end();) {
      const io::EventRange events = reader.first_launch({first, std::min(events_at_once, range.end() - first)});
      pinned.reset();
      sum += checksum_of_input(reader.read(events, pinned), first);
      first = events.end();
    }
  }
  return sum;
}

}  // namespace fedreco
