#pragma once

#include <cstddef>
#include <cstdint>

// A header that does not include Kokkos can still hold functions that kernels call. A constexpr function can be called
// on every back end. A function that cannot be constexpr is marked with FEDRECO_DEVICE.
#if defined(__CUDACC__) || defined(__HIP__)
#define FEDRECO_DEVICE __attribute__((host)) __attribute__((device))
#else
#define FEDRECO_DEVICE
#endif

// Defined while the code for a GPU is compiled. Never test it inside a lambda, because the lambda would then capture
// different things on the host and on the GPU.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define FEDRECO_ON_DEVICE
#endif

// Marks a short loop that a GPU's compiler would unroll for no gain.
#ifdef FEDRECO_ON_DEVICE
#define FEDRECO_ROLLED _Pragma("unroll 1")
#else
#define FEDRECO_ROLLED
#endif

namespace fedreco {

/// Loads a value whose address and size are multiples of `Bytes`. A GPU thread loads that many bytes at once; without
/// this, its compiler would load member by member.
template <std::size_t Bytes = 16, class T>
FEDRECO_DEVICE inline __attribute__((always_inline)) T load_wide(const T& value) {
  static_assert(sizeof(T) % Bytes == 0 && (Bytes == 8 || Bytes == 16));
#ifdef __CUDA_ARCH__
  T copy;
  auto* const to = reinterpret_cast<char*>(&copy);
  for (std::size_t i = 0; i < sizeof(T) / Bytes; ++i) {
    if constexpr (Bytes == 16) {
      const uint4 piece = reinterpret_cast<const uint4*>(&value)[i];
      __builtin_memcpy(to + i * Bytes, &piece, Bytes);
    } else {
      const uint2 piece = reinterpret_cast<const uint2*>(&value)[i];
      __builtin_memcpy(to + i * Bytes, &piece, Bytes);
    }
  }
  return copy;
#else
  return value;
#endif
}

/// Stores a value in the same way as load_wide loads one.
template <std::size_t Bytes = 16, class T>
FEDRECO_DEVICE inline __attribute__((always_inline)) void store_wide(T& target, const T& value) {
  static_assert(sizeof(T) % Bytes == 0 && (Bytes == 8 || Bytes == 16));
#ifdef __CUDA_ARCH__
  const auto* const from = reinterpret_cast<const char*>(&value);
  for (std::size_t i = 0; i < sizeof(T) / Bytes; ++i) {
    if constexpr (Bytes == 16) {
      uint4 piece;
      __builtin_memcpy(&piece, from + i * Bytes, Bytes);
      reinterpret_cast<uint4*>(&target)[i] = piece;
    } else {
      uint2 piece;
      __builtin_memcpy(&piece, from + i * Bytes, Bytes);
      reinterpret_cast<uint2*>(&target)[i] = piece;
    }
  }
#else
  target = value;
#endif
}

/// Returns the value, but hides from a CPU's compiler where it came from. Arithmetic on the result of a comparison then
/// stays arithmetic, and does not become a branch that the CPU would mispredict.
template <class T>
FEDRECO_DEVICE inline __attribute__((always_inline)) T opaque(T value) {
#ifndef FEDRECO_ON_DEVICE
  asm("" : "+r"(value));
#endif
  return value;
}

/// `is_first ? first : second`, without a branch on a CPU.
FEDRECO_DEVICE inline __attribute__((always_inline)) int choose(bool is_first, int first, int second) {
#ifdef FEDRECO_ON_DEVICE
  return is_first ? first : second;
#else
  return second ^ ((first ^ second) & opaque(-static_cast<int>(is_first)));
#endif
}

/// Asks a CPU to load a value that will be needed soon into its cache. A GPU has other threads to run while it waits.
template <class T>
FEDRECO_DEVICE inline __attribute__((always_inline)) void prefetch_on_cpu([[maybe_unused]] const T& value) {
#ifndef FEDRECO_ON_DEVICE
  __builtin_prefetch(&value);
#endif
}

}  // namespace fedreco
