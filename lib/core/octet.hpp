#pragma once

// An octet is eight lanes that work on one thing: a SIMD vector on a CPU, and eight threads of a warp on a GPU. The
// same code serves both, and gives the same bits. A file that includes this must start by defining FEDRECO_EIGHT_LANES.

#include "core/simd/rows.hpp"
#include "core/warp.hpp"

namespace fedreco {

static_assert(on_gpu || lanes::width == 8);

/// A float in each lane. A plain float in the same code has the same value in all lanes of its octet.
using Octet = std::conditional_t<on_gpu, float, lanes::Floats>;

/// An octet in memory.
struct alignas(32) Eight : std::array<float, 8> {};

/// All lanes of an octet must make each call together.
namespace octet {

#if defined(__CUDACC__) || defined(__HIP__)
using Words = std::uint32_t;

KOKKOS_FORCEINLINE_FUNCTION int lane() { return Warp::lane() % 8; }
KOKKOS_FORCEINLINE_FUNCTION Warp::Mask threads() { return 0xFFU << (Warp::lane() - lane()); }
KOKKOS_FORCEINLINE_FUNCTION Octet lane_numbers() { return static_cast<float>(lane()); }
KOKKOS_FORCEINLINE_FUNCTION void store(float* to, Octet values) { to[lane()] = values; }
KOKKOS_FORCEINLINE_FUNCTION unsigned bits(bool mask) {
  return Warp::ballot(mask, threads()) >> (Warp::lane() - lane());
}

template <int Flip>
KOKKOS_FORCEINLINE_FUNCTION Octet swap_lanes(Octet values) {
  return Warp::from_lane(Warp::lane() ^ Flip, values, threads());
}
KOKKOS_FORCEINLINE_FUNCTION float first_of(Octet values) { return values; }
#else
using Words = std::uint32_t __attribute__((vector_size(sizeof(Octet))));

/// The first of the lanes that this thread works on.
inline int lane() { return 0; }
inline Octet lane_numbers() { return lanes::lane_numbers<Octet>(); }
inline void store(float* to, Octet values) { lanes::store_floats(to, values); }
/// Bit i is set where lane i of a comparison's result is true.
inline unsigned bits(lanes::Ints mask) { return lanes::bits(mask); }

template <int Flip>
Octet swap_lanes(Octet values) {
  return Octet(lanes::swap_lanes<Flip>(lanes::Ints(values)));
}
inline float first_of(Octet values) { return values[0]; }
#endif

KOKKOS_FORCEINLINE_FUNCTION Octet splat(float value) { return lanes::splat<Octet>(value); }
KOKKOS_FORCEINLINE_FUNCTION Octet load(const float* from) { return lanes::floats_at<Octet>(from + lane()); }
KOKKOS_FORCEINLINE_FUNCTION Octet load(const Eight& from) { return load(from.data()); }

KOKKOS_FORCEINLINE_FUNCTION void store(Eight& to, Octet values) { store(to.data(), values); }

/// `get(i)` in lane i.
template <class Get>
KOKKOS_FORCEINLINE_FUNCTION Octet from_lanes(Get get) {
  return lanes::from_lanes<Octet>([&](int i) { return get(lane() + i); });
}

/// Calls `visit(i)` once for each lane i.
template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_lane(Visit visit) {
  for (int i = 0; i < lanes::width_of<Octet>; ++i) visit(lane() + i);
}

/// Where each lane's floats start, for lanes::gather_four.
template <class Start>
KOKKOS_FORCEINLINE_FUNCTION lanes::RowsOf<Octet> rows(Start start) {
  lanes::RowsOf<Octet> starts;
  for (int i = 0; i < lanes::width_of<Octet>; ++i) starts[i] = reinterpret_cast<const float*>(start(lane() + i));
  return starts;
}

template <class Join>
KOKKOS_FORCEINLINE_FUNCTION float reduce(Octet values, Join join) {
  values = join(values, swap_lanes<4>(values));
  values = join(values, swap_lanes<2>(values));
  return first_of(join(values, swap_lanes<1>(values)));
}

KOKKOS_FORCEINLINE_FUNCTION float sum(Octet values) {
  return reduce(values, [](Octet a, Octet b) { return a + b; });
}
KOKKOS_FORCEINLINE_FUNCTION float least(Octet values) {
  return reduce(values, [](Octet a, Octet b) { return lanes::min(a, b); });
}
KOKKOS_FORCEINLINE_FUNCTION float most(Octet values) {
  return reduce(values, [](Octet a, Octet b) { return lanes::max(a, b); });
}

}  // namespace octet

/// The octets that share a piece of work: one, or on a GPU also the four of a warp. All their lanes must make each call
/// together.
template <int Octets>
struct Crew {
  static_assert(Octets == 1 || (on_gpu && Octets == 4));
  static constexpr int octets = Octets;

  /// The number of this octet within its crew.
  KOKKOS_FORCEINLINE_FUNCTION static int member() { return Warp::lane() / 8 % Octets; }
  /// Call this between one lane's write to memory and another lane's read of it.
  KOKKOS_FORCEINLINE_FUNCTION static void sync() { Warp::sync(threads()); }
  KOKKOS_FORCEINLINE_FUNCTION static bool any(bool vote) { return Warp::ballot(vote, threads()) != 0; }

  /// Adds `first` + i to a list for each lane i where the mask is true, and returns the new size. The list must have
  /// room for eight more.
  template <class Mask>
  KOKKOS_FORCEINLINE_FUNCTION static int append(std::int32_t* list, int size, int first, Mask mask) {
    if constexpr (std::is_arithmetic_v<Mask>) {
      const Warp::Mask chosen = Warp::ballot(mask, threads());
      if (mask) list[size + Warp::rank_in(chosen)] = first + octet::lane();
      return size + Warp::count(chosen);
    } else {
      return lanes::append(list, size, lanes::count_from(first), lanes::bits(mask));
    }
  }

  /// The sum of `term(i)` for i below `count`. Each octet takes every fourth term, or else one octet keeps four sums,
  /// so that the result does not depend on the crew.
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION static Octet sum(int count, Term term) {
    if constexpr (Octets == 1) {
      std::array<Octet, 4> sums{};
      FEDRECO_ROLLED
      for (int i = 0; i < count; ++i) sums = {sums[1], sums[2], sums[3], sums[0] + term(i)};
      return (sums[0] + sums[2]) + (sums[1] + sums[3]);
    } else {
      decltype(term(0)) own = 0;
      FEDRECO_ROLLED
      for (int i = member(); i < count; i += Octets) own += term(i);
      own += Warp::from_lane(Warp::lane() ^ 16, own);
      return own + Warp::from_lane(Warp::lane() ^ 8, own);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static Warp::Mask threads() {
    return Octets == 1 ? 0xFFU << (Warp::lane() - octet::lane()) : Warp::all;
  }
};

}  // namespace fedreco
