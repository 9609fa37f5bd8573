#pragma once

// zlib's CRC-32, in a form that the threads of a team can share. A CRC is linear: each thread takes a run of the data
// and moves its remainder on to the end, and the XOR of those is the whole.

#include <cstddef>
#include <cstdint>

namespace fedreco::daq::crc32 {

/// Polynomials are reflected: bit 31 is the constant term.
constexpr std::uint32_t times_x(std::uint32_t value) { return value >> 1U ^ ((value & 1U) != 0 ? 0xEDB88320 : 0); }

constexpr std::uint32_t multiply(std::uint32_t a, std::uint32_t b) {
  std::uint32_t product = 0;
  for (; a != 0; a <<= 1U, b = times_x(b)) product ^= (a & 0x80000000) != 0 ? b : 0;
  return product;
}

/// As if that many 32-bit zeros followed.
constexpr std::uint32_t moved_on(std::uint32_t remainder, std::size_t units) {
  constexpr std::uint32_t x_to_the_32 = 0xEDB88320;
  for (std::uint32_t power = x_to_the_32; units != 0; units >>= 1U, power = multiply(power, power)) {
    if ((units & 1U) != 0) remainder = multiply(remainder, power);
  }
  return remainder;
}

/// Continues `earlier`, the CRC of what came before or 0, over that many 32-bit units from unit `first` of the words.
/// The XOR of the results of all `parts` is the CRC.
constexpr std::uint32_t share(std::uint32_t earlier, const std::uint64_t* words, std::size_t first, std::size_t units,
                              int part, int parts) {
  const std::size_t begin = units * part / parts;
  const std::size_t end = units * (part + 1) / parts;
  std::uint32_t remainder = part == 0 ? ~earlier : 0;
  for (std::size_t unit = first + begin; unit < first + end; ++unit) {
    remainder ^= static_cast<std::uint32_t>(words[unit / 2] >> (unit % 2 * 32));
    for (int bit = 0; bit < 32; ++bit) remainder = times_x(remainder);
  }
  return moved_on(remainder, units - end) ^ (part == 0 ? 0xFFFFFFFF : 0);
}

/// The whole of it, by zlib. For the host.
std::uint32_t whole(std::uint32_t earlier, const std::uint64_t* words, std::size_t first, std::size_t units);

}  // namespace fedreco::daq::crc32
