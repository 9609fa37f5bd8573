#pragma once

// log2 and exp2 of floats, to 3e-7. Unlike a maths library's, they give the same bits on lanes, CPUs and GPUs.

#include "core/simd/math.hpp"

namespace fedreco::lanes {
inline namespace FEDRECO_LANES_TAG {

template <class To, class From>
FEDRECO_DEVICE To with_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
}

/// A polynomial by Horner's rule: first + x (second + x (...)).
template <class T, class... Rest>
FEDRECO_DEVICE T polynomial([[maybe_unused]] T x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat<T>(first);
  } else {
    return fma(polynomial(x, rest...), x, splat<T>(first));
  }
}

/// Adding this rounds a small float to a whole number, which then stands in the low bits.
inline constexpr float rounder = 0x1.8p23F;
inline constexpr std::int32_t rounder_bits = 0x4B400000;

/// The argument must be a positive, normal number. Any other gives an arbitrary finite value.
template <class T>
FEDRECO_DEVICE T log2(T value) {
  constexpr std::int32_t root_of_half = 0x3F3504F3;
  const auto shifted = (with_bits<IntOf<T>>(value) & 0x7FFFFFFF) - root_of_half;
  const T exponent = with_bits<T>((shifted >> 23) + rounder_bits) - rounder;
  const T x = with_bits<T>((shifted & 0x7FFFFF) + root_of_half) - 1.0F;
  return fma(polynomial(x, 1.44269496F, -0.721352759F, 0.480924039F, -0.360241986F, 0.287075611F, -0.248821806F,
                        0.234209851F, -0.146203534F),
             x, exponent);
}

/// The argument must be from -125 to 127.
template <class T>
FEDRECO_DEVICE T exp2_unclamped(T value) {
  const T rounded = value + rounder;
  const T fraction = polynomial(value - (rounded - rounder), 1.0F, 0.693147188F, 0.240223489F, 0.055503571F,
                                0.00966637369F, 0.00133908674F);
  return with_bits<T>(with_bits<IntOf<T>>(fraction) + (with_bits<IntOf<T>>(rounded) << 23));
}

/// The argument is clamped to +-60, so that the result's square is a normal number too.
template <class T>
FEDRECO_DEVICE T exp2(T value) {
  return exp2_unclamped(min(max(value, splat<T>(-60.0F)), splat<T>(60.0F)));
}

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::lanes
