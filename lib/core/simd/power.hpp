#pragma once

// Raises floats to a power that is known in advance, in half the operations of log2 and exp2. The result is right to
// 1e-6 for powers from 0.5 to 5, and has the same bits on lanes, CPUs and GPUs.

#include "core/simd/logarithm.hpp"

namespace fedreco::lanes {

/// The power of a float is the product of the powers of its mantissa and of two parts of its exponent.
struct PowerTable {
  static constexpr int terms = 7;
  std::array<float, 8> by_low_bits;      ///< By bits 2:0 of the biased exponent.
  std::array<float, 8> by_high_bits;     ///< By bits 5:3.
  std::array<float, terms> of_mantissa;  ///< The coefficients of a polynomial, from the constant on.

  static PowerTable of(double power);
};

inline namespace FEDRECO_LANES_TAG {

/// table[index modulo 8]
template <class T>
FEDRECO_DEVICE T look_up(const std::array<float, 8>& table, IntOf<T> index) {
  if constexpr (std::is_arithmetic_v<T>) {
    return table[index & 7];
  } else {
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
    return T(permute(Ints(from_lanes<T>([&](int lane) { return table[lane % 8]; })), index));
#else
    return from_lanes<T>([&](int lane) { return table[index[lane] & 7]; });
#endif
  }
}

/// The base must be below 2^17. The result is 0 for a base below 2^-23, which may be negative or NaN.
template <class T>
FEDRECO_DEVICE inline __attribute__((always_inline)) T power(T base, const PowerTable& table) {
  const auto bits = with_bits<IntOf<T>>(max(base, splat<T>(0x1p-24F)));
  const auto& terms = table.of_mantissa;
  return polynomial(with_bits<T>((bits & 0x7FFFFF) | 0x3F800000), terms[0], terms[1], terms[2], terms[3], terms[4],
                    terms[5], terms[6]) *
         (look_up<T>(table.by_low_bits, bits >> 23) * look_up<T>(table.by_high_bits, bits >> 26));
}

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::lanes
