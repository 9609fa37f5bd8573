#include "driver/input_checksum.hpp"

#include <atomic>

#include "core/runtime/thread_pool.hpp"
#include "io/file/checksums.hpp"

namespace fedreco {
namespace {

std::uint32_t add_fragments(std::uint32_t crc, const daq::FedBlock& block, std::size_t event) {
  if (block.offsets.empty()) return crc;
  const auto fragments = block.fragments.subspan(block.offsets[event], block.offsets[event + 1] - block.offsets[event]);
  if (fragments.empty()) return crc;
  std::vector<std::array<std::uint32_t, 2>> list(fragments.size());
  for (std::size_t i = 0; i < list.size(); ++i) list[i] = {fragments[i].fed, fragments[i].size};
  crc = io::crc32c(bytes_of(list), crc);
  const std::size_t start = std::size_t{fragments.front().first_word} * daq::word_bytes;
  const std::size_t end = std::size_t{fragments.back().first_word} * daq::word_bytes + fragments.back().size;
  return io::crc32c(block.bytes.subspan(start, end - start), crc);
}

std::uint64_t checksum_of_event(const BlockInput& input, std::size_t event, std::size_t index) {
  const daq::EventHeader& header = input.headers[event];
  std::uint32_t crc = io::crc32c(bytes_of(std::array<std::uint64_t, 8>{
      index, header.run, header.lumi, header.event, header.time, static_cast<std::uint64_t>(header.bx),
      static_cast<std::uint64_t>(header.orbit), header.simulated ? 1U : 0U}));
  crc = io::crc32c(bytes_of(input.import_errors[event]), crc);
  for (const daq::FedBlock& block : input.blocks) crc = add_fragments(crc, block, event);
  // One edit flips the same bits in every event's CRC, and in a plain sum those flips could cancel.
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
  const std::uint64_t spread = (crc + std::uint64_t{1}) * odd;
  return (spread ^ spread >> 32U) * odd;
}

}  // namespace

std::uint64_t checksum_of_input(const BlockInput& input, std::size_t first) {
  constexpr std::size_t grain = 32;
  std::atomic<std::uint64_t> sum = 0;
  ThreadPool::share(input.headers.size(), grain, [&](std::size_t start, std::size_t end) {
    for (std::size_t event = start; event < end; ++event) sum += checksum_of_event(input, event, first + event);
  });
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
