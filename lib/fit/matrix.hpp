#pragma once

// The fits' small vectors and matrices. T is a float, a double, or SIMD lanes of floats that each hold one channel.

#include <array>

#include "core/simd/math.hpp"

// Unrolled, the matrices stay in registers. A file of fits in double, which a GPU's would not hold, defines
// FEDRECO_ROLLED_ON_GPU; the tests' copies define FEDRECO_ROLLED_LOOPS, to build quickly.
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

/// On a GPU, makes the compiler forget what it has worked out from a value, and so frees the registers that hold it.
template <class Value>
FEDRECO_INLINE void forget([[maybe_unused]] Value& value) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<Value, float>) asm volatile("" : "+f"(value));
  if constexpr (std::is_pointer_v<Value>) asm volatile("" : "+l"(value));
#elif defined(FEDRECO_ON_DEVICE)
  if constexpr (std::is_same_v<Value, float> || std::is_pointer_v<Value>) asm volatile("" : "+v"(value));
#endif
}

/// values[index], for an index below N that is not known when it is compiled. A GPU thread selects it, since an array
/// that is indexed so cannot stay in registers.
template <int N, class T>
FEDRECO_INLINE T pick(const T* values, int index) {
#ifdef FEDRECO_ON_DEVICE
  T picked = values[0];
  FEDRECO_UNROLL
  for (int i = 1; i < N; ++i) picked = i == index ? values[i] : picked;
  return picked;
#else
  return values[index];
#endif
}

/// sum + a b and sum - a b, rounded once.
template <class T>
FEDRECO_INLINE T plus_product(T sum, T a, T b) {
  return lanes::fma(a, b, sum);
}

template <class T>
FEDRECO_INLINE T minus_product(T sum, T a, T b) {
  return lanes::fnma(a, b, sum);
}

}  // namespace fedreco::fit
