#pragma once

// The CRC-16 of a FED fragment: polynomial 0x8005, start value 0xFFFF, each 64-bit word from its top bit down.
//
// The polynomial is (x + 1) Q with Q = x^15 + x + 1. The remainder by x + 1 is the parity of the message. Squaring
// keeps Q sparse, so the remainder by Q takes only shifts and XORs: no table, and no special instruction.

#include <array>
#include <cstdint>
#include <span>

#include "core/device.hpp"
#include "daq/framing.hpp"

namespace fedreco::daq::crc16 {

inline constexpr std::uint32_t q = 0x8003;

/// remainder * x^64, modulo x^4 Q^4 = x^64 + x^8 + x^4.
constexpr std::uint64_t shift_word(std::uint64_t remainder) {
  const std::uint64_t carry = remainder >> 56U ^ remainder >> 60U;
  const std::uint64_t low = remainder ^ carry;
  return low << 8U ^ low << 4U;
}

/// Modulo Q, by way of Q^2 = x^30 + x^2 + 1.
constexpr std::uint32_t reduce(std::uint64_t value) {
  for (int round = 0; round < 2; ++round) value = (value & 0x3FFFFFFFU) ^ value >> 30U ^ (value >> 30U) << 2U;
  for (int round = 0; round < 2; ++round) value = (value & 0x7FFFU) ^ value >> 15U ^ (value >> 15U) << 1U;
  return static_cast<std::uint32_t>(value);
}

/// The product of two remainders, not yet reduced.
constexpr std::uint32_t carryless_product(std::uint32_t a, std::uint32_t b) {
  std::uint32_t product = 0;
  for (unsigned bit = 0; bit < 15; ++bit) product ^= (a << bit) * (b >> bit & 1U);
  return product;
}

/// x^(64 words) modulo Q, for up to `Most` words.
template <std::uint32_t Most>
constexpr std::array<std::uint32_t, Most + 1> word_shift_factors() {
  std::array<std::uint32_t, Most + 1> factors{1};
  for (std::uint32_t words = 1; words <= Most; ++words) factors[words] = reduce(shift_word(factors[words - 1]));
  return factors;
}

constexpr std::uint32_t parity(std::uint64_t value) {
  for (unsigned half = 32; half != 0; half /= 2) value ^= value >> half;
  return static_cast<std::uint32_t>(value & 1U);
}

/// A word as the CRC sees it: the start value goes into the header, and part of the trailer counts as zero.
constexpr std::uint64_t message_word(std::span<const std::uint64_t> fragment, std::size_t index) {
  const std::uint64_t start = index == 0 ? std::uint64_t{0xFFFF} << 48U : 0;
  const std::uint64_t ignored = index + 1 == fragment.size() ? FedTrailer::outside_crc : 0;
  return (fragment[index] & ~ignored) ^ start;
}

/// The message's remainder by Q in bits 14:0, and its parity in bit 15. The XOR of these values for the parts of a
/// message is the value for the whole.
using Remainders = std::uint32_t;

/// One thread's part of the remainder. It covers every `Stride`-th word, counting back from the word that is `skip`
/// words before the trailer. `skip` is below Stride.
template <std::uint32_t Stride>
FEDRECO_DEVICE Remainders strided_share(std::span<const std::uint64_t> fragment, std::uint32_t skip) {
  static constexpr std::array<std::uint32_t, Stride + 1> factors = word_shift_factors<Stride>();
  constexpr std::uint32_t step = word_shift_factors<Stride>()[Stride];
  const auto size = static_cast<std::uint32_t>(fragment.size());
  if (skip >= size) return 0;
  std::uint32_t remainder = 0;
  std::uint64_t sum = 0;
  for (std::uint32_t index = (size - 1 - skip) % Stride; index < size - skip; index += Stride) {
    const std::uint64_t word = message_word(fragment, index);
    remainder = reduce(carryless_product(remainder, step) ^ word);
    sum ^= word;
  }
  return reduce(carryless_product(remainder, factors[skip])) | parity(sum) << 15U;
}

/// The CRC is the message times x^16, modulo both factors.
constexpr std::uint32_t finish(Remainders remainders) {
  const std::uint32_t by_q = reduce(std::uint64_t{remainders & 0x7FFFU} << 16U);
  return parity(by_q) == remainders >> 15U ? by_q : by_q ^ q;
}

/// The whole CRC on one thread. The fragment has two words or more.
constexpr std::uint32_t of_fragment(std::span<const std::uint64_t> fragment) {
  // With y = x^64, Q^64 is y^15 + y + 1. A remainder by that has 15 words, and moving it on by 15 words multiplies it
  // by y + 1. This costs two XORs per word, and none of them waits for another.
  constexpr std::size_t lag = 15;
  std::array<std::uint64_t, lag> wide{};
  std::uint64_t sum = wide[lag - 1] = message_word(fragment, 0);
  std::size_t next = 1;
  for (; next + lag < fragment.size(); next += lag) {
    const std::uint64_t carry = wide[0];
    for (std::size_t k = 0; k < lag; ++k) {
      sum ^= fragment[next + k];
      wide[k] ^= fragment[next + k] ^ (k + 1 < lag ? wide[k + 1] : 0);
    }
    wide[lag - 2] ^= carry;
    wide[lag - 1] ^= carry;
  }
  std::uint64_t remainder = 0;
  for (const std::uint64_t word : wide) remainder = shift_word(remainder) ^ word;
  for (; next < fragment.size(); ++next) {
    const std::uint64_t word = message_word(fragment, next);
    remainder = shift_word(remainder) ^ word;
    sum ^= word;
  }
  return finish(reduce(remainder) | parity(sum) << 15U);
}

}  // namespace fedreco::daq::crc16
