#pragma once

// The fits' small vectors and matrices. T is a float, a double, or a SIMD vector with one channel per lane.

#include <array>

#include "core/simd/math.hpp"

// Unrolling the loops keeps the matrices in registers. A GPU has too few registers for a fit in double, so a file with
// such a fit defines FEDRECO_ROLLED_ON_GPU. The SIMD tests define FEDRECO_ROLLED_LOOPS, which compiles faster.
#if defined(FEDRECO_ON_DEVICE) && defined(FEDRECO_ROLLED_ON_GPU)
#define FEDRECO_UNROLL _Pragma("unroll 1")
#elif defined(FEDRECO_ON_DEVICE)
#define FEDRECO_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__HIP__) || defined(__SANITIZE_ADDRESS__) || defined(FEDRECO_ROLLED_LOOPS)
#define FEDRECO_UNROLL
#else
#define FEDRECO_UNROLL _Pragma("GCC unroll 16")
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(FEDRECO_ROLLED_LOOPS)
#define FEDRECO_INLINE FEDRECO_DEVICE inline
#else
#define FEDRECO_INLINE FEDRECO_DEVICE inline __attribute__((always_inline))
#endif

namespace fedreco::fit {

using lanes::MaskOf;
using lanes::ScalarOf;
using lanes::splat;

template <class T, int N>
using Vector = std::array<T, static_cast<std::size_t>(N)>;

/// The place of an element in a lower triangle that is stored by rows.
constexpr int triangle_index(int row, int column) {
  return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
}

constexpr int triangle_size(int rows) { return triangle_index(rows, 0); }

template <class T, int N>
struct Symmetric {
  Vector<T, triangle_size(N)> values;

  constexpr T& operator()(int row, int column) { return values[triangle_index(row, column)]; }
  constexpr const T& operator()(int row, int column) const { return values[triangle_index(row, column)]; }
};

/// For `= {}`, GCC uses a string instruction that is slow to start.
template <class T, std::size_t N>
FEDRECO_INLINE void clear(std::array<T, N>& values) {
  FEDRECO_UNROLL
  for (std::size_t i = 0; i < N; ++i) values[i] = T{};
}

/// On a GPU, makes the compiler discard the results that it has computed from a value. This frees their registers.
template <class Value>
FEDRECO_INLINE void forget([[maybe_unused]] Value& value) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<Value, float>) asm volatile("" : "+f"(value));
  if constexpr (std::is_pointer_v<Value>) asm volatile("" : "+l"(value));
#elif defined(FEDRECO_ON_DEVICE)
  if constexpr (std::is_same_v<Value, float> || std::is_pointer_v<Value>) asm volatile("" : "+v"(value));
#endif
}

/// Returns values[index], where the index is below N and known only at run time. A GPU thread compares the index with
/// each position, because an array with a run-time index cannot stay in registers.
template <int N, class T>
FEDRECO_INLINE decltype(auto) pick(const T* values, int index) {
#ifdef FEDRECO_ON_DEVICE
  T picked = values[0];
  FEDRECO_UNROLL
  for (int i = 1; i < N; ++i) picked = i == index ? values[i] : picked;
  return picked;
#else
  return values[index];
#endif
}

/// Fused multiply-adds: sum + a * b and sum - a * b, each rounded once.
template <class T>
FEDRECO_INLINE T plus_product(T sum, T a, T b) {
  return lanes::fma(a, b, sum);
}

template <class T>
FEDRECO_INLINE T minus_product(T sum, T a, T b) {
  return lanes::fnma(a, b, sum);
}

}  // namespace fedreco::fit
