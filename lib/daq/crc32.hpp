#pragma once

// zlib's CRC-32, in a form that threads can share. A CRC is linear: each thread takes every n-th unit of the data and
// moves its remainder on to the end, and the XOR of those is the whole.

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/device.hpp"

namespace fedreco::daq::crc32 {

/// Polynomials are reflected: bit 31 is the constant term.
constexpr std::uint32_t times_x(std::uint32_t value) { return value >> 1U ^ ((value & 1U) != 0 ? 0xEDB88320 : 0); }

constexpr std::uint32_t multiply(std::uint32_t a, std::uint32_t b) {
  std::uint32_t product = 0;
  for (; a != 0; a <<= 1U, b = times_x(b)) product ^= (a & 0x80000000) != 0 ? b : 0;
  return product;
}

/// The factors that move a remainder on by one 32-bit unit, by two units, and so on.
template <int Most>
constexpr std::array<std::uint32_t, Most> unit_shift_factors() {
  constexpr std::uint32_t x_to_the_32 = 0xEDB88320;
  std::array<std::uint32_t, Most> factors{x_to_the_32};
  for (int i = 1; i < Most; ++i) factors[i] = multiply(factors[i - 1], x_to_the_32);
  return factors;
}

/// The product of a factor with each value of each nibble. The 16 products of one nibble fill two of a GPU's memory
/// sectors.
struct alignas(64) NibbleProducts {
  std::array<std::array<std::uint32_t, 16>, 8> by_place{};

  constexpr explicit NibbleProducts(std::uint32_t factor) {
    for (std::uint32_t i = 0; i < 8 * 16; ++i) by_place[i / 16][i % 16] = multiply(i % 16 << i / 16 * 4, factor);
  }

  [[nodiscard]] constexpr std::uint32_t times(std::uint32_t value) const {
    std::uint32_t product = 0;
    for (unsigned place = 0; place < 8; ++place) product ^= by_place[place][value >> 4 * place & 0xFU];
    return product;
  }
};

/// One thread's part of the CRC of some 32-bit units, from unit `first` of the words on. There is at least one unit.
/// `earlier` is the CRC of what came before them, or 0. The XOR of the results for all `skip` below Stride is the CRC.
template <int Stride>
FEDRECO_DEVICE std::uint32_t strided_share(std::uint32_t earlier, const std::uint64_t* words, std::size_t first,
                                           std::size_t units, std::uint32_t skip) {
  static constexpr std::array<std::uint32_t, Stride> factors = unit_shift_factors<Stride>();
  static constexpr NibbleProducts step(unit_shift_factors<Stride>()[Stride - 1]);
  if (skip >= units) return 0;
  const auto unit_at = [&](std::size_t index) {
    return static_cast<std::uint32_t>(words[index / 2] >> (index % 2 * 32));
  };
  std::size_t index = first + (units - 1 - skip) % Stride;
  std::uint32_t remainder = unit_at(index) ^ (index == first ? ~earlier : 0);
  while ((index += Stride) < first + units) remainder = step.times(remainder) ^ unit_at(index);
  return multiply(remainder, factors[skip]) ^ (skip == 0 ? 0xFFFFFFFF : 0);
}

/// The whole CRC, computed by zlib. Only for the host.
std::uint32_t whole(std::uint32_t earlier, const std::uint64_t* words, std::size_t first, std::size_t units);

}  // namespace fedreco::daq::crc32
