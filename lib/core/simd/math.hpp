#pragma once

// Floating-point functions that take either a scalar or SIMD lanes. They round in the same way for both, on every back
// end.

#include <cmath>
#include <limits>
#include <type_traits>

#include "core/device.hpp"
#include "core/simd/lanes.hpp"

namespace fedreco::lanes {
inline namespace FEDRECO_LANES_TAG {

/// Half as many lanes, and at least two.
using Doubles = double __attribute__((vector_size(width > 4 ? 4 * width : 16)));

template <class T>
inline constexpr bool is_doubles = std::is_same_v<T, Doubles>;

/// The type that a comparison of two T gives.
template <class T>
using MaskOf = decltype(T{} < T{});

/// A 32-bit integer for each lane of T.
template <class T>
using IntOf = std::conditional_t<std::is_arithmetic_v<T>, std::int32_t, Ints>;

/// The type of one lane.
template <class T>
using ScalarOf = std::conditional_t<std::is_arithmetic_v<T>, T, std::conditional_t<is_doubles<T>, double, float>>;

template <class T>
inline constexpr int width_of = sizeof(T) / sizeof(ScalarOf<T>);  // NOLINT(bugprone-sizeof-expression)

template <class T, class Get>
FEDRECO_DEVICE T from_lanes(Get get) {
  return from_lanes<T>(get, std::make_integer_sequence<int, width_of<T>>());
}

/// The value in every lane. For a scalar T, the value itself.
template <class T, class Scalar>
FEDRECO_DEVICE T splat(Scalar value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<std::remove_cvref_t<decltype(T{}[0])>>(value) - T{};
  }
}

/// a * b + c, rounded once.
template <class T>
FEDRECO_DEVICE T fma(T a, T b, T c) {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::fma(a, b, c);
  } else {
#if defined(FEDRECO_AVX512)
    if constexpr (is_doubles<T>) return _mm512_fmadd_pd(a, b, c);
    if constexpr (!is_doubles<T>) return _mm512_fmadd_ps(a, b, c);
#elif defined(FEDRECO_AVX2) && defined(__FMA__)
    if constexpr (is_doubles<T>) return _mm256_fmadd_pd(a, b, c);
    if constexpr (!is_doubles<T>) return _mm256_fmadd_ps(a, b, c);
#else
    for (int lane = 0; lane < width_of<T>; ++lane) c[lane] = std::fma(a[lane], b[lane], c[lane]);
    return c;
#endif
  }
}

/// c - a * b, rounded once. GCC does not fold a negation into the intrinsics above.
template <class T>
FEDRECO_DEVICE T fnma(T a, T b, T c) {
#if defined(FEDRECO_AVX512)
  if constexpr (std::is_same_v<T, Floats>) return _mm512_fnmadd_ps(a, b, c);
  if constexpr (is_doubles<T>) return _mm512_fnmadd_pd(a, b, c);
#elif defined(FEDRECO_AVX2) && defined(__FMA__)
  if constexpr (std::is_same_v<T, Floats>) return _mm256_fnmadd_ps(a, b, c);
  if constexpr (is_doubles<T>) return _mm256_fnmadd_pd(a, b, c);
#endif
  return fma(-a, b, c);
}

template <class T>
FEDRECO_DEVICE T sqrt(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::sqrt(value);
  } else {
#if defined(FEDRECO_AVX512)
    return _mm512_maskz_sqrt_ps(all, value);
#elif defined(FEDRECO_AVX2)
    return _mm256_sqrt_ps(value);
#else
    for (int lane = 0; lane < width; ++lane) value[lane] = std::sqrt(value[lane]);
    return value;
#endif
  }
}

template <class T>
FEDRECO_DEVICE T abs(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return std::abs(value);
  } else {
    return T(MaskOf<T>(value) &
             std::numeric_limits<std::conditional_t<is_doubles<T>, std::int64_t, std::int32_t>>::max());
  }
}

/// The minimum and the maximum both give `b` if either argument is NaN.
template <class T>
FEDRECO_DEVICE T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
FEDRECO_DEVICE T max(T a, T b) {
  return a > b ? a : b;
}

FEDRECO_DEVICE inline unsigned bits(bool mask) { return mask ? 1 : 0; }

/// Whether a comparison is true in any lane.
FEDRECO_DEVICE inline bool any(bool mask) { return mask; }
inline bool any(Ints mask) { return bits(mask) != 0; }
template <class Mask>
requires std::is_same_v<Mask, MaskOf<Doubles>>
bool any(Mask mask) {
  if constexpr (sizeof(Mask) == sizeof(Ints)) {
    return any(load(&mask));
  } else {
    return (mask[0] | mask[1]) != 0;
  }
}

/// False for infinities and NaN.
template <class T>
FEDRECO_DEVICE MaskOf<T> is_finite(T value) {
  return abs(value) <= splat<T>(std::numeric_limits<ScalarOf<T>>::max());
}

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::lanes
