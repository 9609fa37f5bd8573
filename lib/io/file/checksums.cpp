#include "io/file/checksums.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace fedreco::io {
namespace {

#ifdef __x86_64__
// The CRC instruction is chosen at run time, since a GPU build is not compiled for a particular CPU. The instruction
// takes three cycles, but one or more can start in every cycle, so several strips of the data are summed side by side.
constexpr std::size_t strips = 6;
constexpr std::size_t strip_bytes = 680;  // The strips fill most of a memory page.

[[gnu::target("sse4.2")]] std::uint64_t add_word(std::uint64_t crc, const std::byte* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return _mm_crc32_u64(crc, word);
}

/// Entry [i][v] is the CRC that results when a CRC with the value v in its byte i is continued over a strip of zeros.
using StripTable = std::array<std::array<std::uint32_t, 256>, 4>;

[[gnu::target("sse4.2")]] StripTable make_strip_table() {
  StripTable table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (std::uint64_t value = 0; value < table[byte].size(); ++value) {
      std::uint64_t crc = value << 8 * byte;
      for (std::size_t at = 0; at < strip_bytes; at += 8) crc = _mm_crc32_u64(crc, 0);
      table[byte][value] = static_cast<std::uint32_t>(crc);
    }
  }
  return table;
}

std::uint64_t past_a_strip(const StripTable& table, std::uint64_t crc) {
  return table[0][crc & 0xFFU] ^ table[1][crc >> 8U & 0xFFU] ^ table[2][crc >> 16U & 0xFFU] ^ table[3][crc >> 24U];
}

[[gnu::target("sse4.2")]] std::uint32_t crc32c_of_words(Bytes& bytes, std::uint64_t crc) {
  static const StripTable table = make_strip_table();
  for (; bytes.size() >= strips * strip_bytes; bytes = bytes.subspan(strips * strip_bytes)) {
    std::array<std::uint64_t, strips> crcs{};
    for (std::size_t at = 0; at < strip_bytes; at += 8) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < strips; ++i) crcs[i] = add_word(crcs[i], &bytes[at + i * strip_bytes]);
    }
    for (const std::uint64_t own : crcs) crc = past_a_strip(table, crc) ^ own;
  }
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) crc = add_word(crc, bytes.data());
  return static_cast<std::uint32_t>(crc);
}
#endif

constexpr std::uint64_t fletcher_modulus = 0xFFFF;
constexpr std::size_t fletcher_lanes = 32;
constexpr std::size_t most_steps = 256;  // With more steps, a lane's second sum could overflow.

/// The sums of `steps` rows of one word for each lane. `weighted` is not yet reduced.
#if defined(__x86_64__) && !defined(__AVX2__) && !defined(__clang__)
[[gnu::target_clones("avx2", "default")]]
#endif
FletcherSums
sums_in_lanes(const std::byte* words, std::size_t steps) {
  // Two words are loaded as one value and then separated, which is cheaper than widening them.
  constexpr std::size_t pairs = fletcher_lanes / 2;
  std::array<std::array<std::uint32_t, pairs>, 2> first{};
  std::array<std::array<std::uint32_t, pairs>, 2> second{};
  for (std::size_t step = 0; step < steps; ++step) {
    const std::byte* row = words + 2 * fletcher_lanes * step;
#pragma GCC unroll 1
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      std::uint32_t both = 0;
      std::memcpy(&both, row + 4 * pair, 4);
      second[0][pair] += first[0][pair] += both & 0xFFFFU;
      second[1][pair] += first[1][pair] += both >> 16U;
    }
  }
  FletcherSums sums;
  for (std::size_t lane = 0; lane < fletcher_lanes; ++lane) {
    const std::uint64_t own = first[lane % 2][lane / 2];
    sums.sum += own;
    sums.weighted += fletcher_lanes * (steps * own - second[lane % 2][lane / 2]) + lane * own;
  }
  return sums;
}

}  // namespace

std::uint32_t crc32c(Bytes bytes, std::uint32_t so_far) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t value = byte;
      for (int bit = 0; bit < 8; ++bit) value = value >> 1U ^ (value & 1U) * 0x82F63B78U;
      remainders[byte] = value;
    }
    return remainders;
  }();
  std::uint32_t crc = ~so_far;
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) crc = crc32c_of_words(bytes, crc);
#endif
  for (const std::byte byte : bytes) crc = crc >> 8U ^ table[(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xFFU];
  return ~crc;
}

std::uint32_t adler32(Bytes bytes) {
  return static_cast<std::uint32_t>(adler32_z(1, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

FletcherSums FletcherSums::of(Bytes piece, std::size_t start) {
  FletcherSums sums;
  std::size_t index = start / 2;
  const auto add_word = [&](std::uint64_t word) { sums.add({word, index++ % fletcher_modulus * word}); };
  if (start % 2 != 0 && !piece.empty()) {
    add_word(std::to_integer<std::uint64_t>(piece.front()) << 8U);
    piece = piece.subspan(1);
  }
  while (const std::size_t steps = std::min(most_steps, piece.size() / (2 * fletcher_lanes))) {
    const FletcherSums own = sums_in_lanes(piece.data(), steps);
    sums.add({own.sum, own.weighted + index % fletcher_modulus * own.sum});
    index += fletcher_lanes * steps;
    piece = piece.subspan(2 * fletcher_lanes * steps);
  }
  for (std::size_t at = 0; at < piece.size(); at += 2)
    add_word(at + 1 < piece.size() ? load<std::uint16_t>(piece, at) : load<std::uint8_t>(piece, at));
  return sums;
}

void FletcherSums::add(const FletcherSums& more) {
  sum += more.sum;
  weighted = (weighted + more.weighted) % fletcher_modulus;
}

std::uint32_t FletcherSums::checksum(std::size_t chunk_bytes) const {
  constexpr std::uint64_t modulus = fletcher_modulus;
  if (sum == 0) return 0;
  const std::uint64_t sum_of_sums = (chunk_bytes + 1) / 2 % modulus * (sum % modulus) + modulus - weighted;
  // HDF5 sums big-endian words, which swaps the bytes of each sum, and writes a multiple of the modulus as 0xFFFF.
  const auto half = [](std::uint64_t value) {
    return static_cast<std::uint32_t>((value % modulus * 256 + modulus - 1) % modulus + 1);
  };
  return half(sum_of_sums) << 16U | half(sum);
}

std::string ContentId::text() const {
  std::string summary;
  for (const auto& [column, crc] : crcs_) summary += fmt::format("{}={:08x};", column, crc);
  return fmt::format("{:08x}{:08x}", crc32c(bytes_of(summary)), adler32(bytes_of(summary)));
}

}  // namespace fedreco::io
