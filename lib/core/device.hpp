#pragma once

// Headers that do not include Kokkos can still hold functions that kernels call: a constexpr function is callable on
// every back end as it is, and one that cannot be constexpr is marked with this.
#if defined(__CUDACC__) || defined(__HIP__)
#define FEDRECO_DEVICE __attribute__((host)) __attribute__((device))
#else
#define FEDRECO_DEVICE
#endif
