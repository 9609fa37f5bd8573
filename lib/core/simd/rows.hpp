#pragma once

// Transposes records into vectors: from one record per channel to one vector per member.

#include "core/simd/math.hpp"

namespace fedreco::lanes {
inline namespace FEDRECO_LANES_TAG {

/// Where each lane's floats start.
template <class T>
using RowsOf = std::array<const float*, width_of<T>>;

#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
/// Four floats of every fourth row.
inline Ints load_quarters(const float* const* rows, int column) {
  const __m256 low = _mm256_loadu2_m128(rows[4] + column, rows[0] + column);
#if defined(FEDRECO_AVX512)
  const __m256 high = _mm256_loadu2_m128(rows[12] + column, rows[8] + column);
  return Ints(__builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
#else
  return Ints(low);
#endif
}

/// Interleaves two vectors within each group of four lanes, in runs of that length. It takes either the low or the high
/// half of each group.
template <int Run, int Half>
Ints interleave(Ints first, Ints second) {
  return shuffle<[](int lane) {
    return lane / Run % 2 * width + lane / 4 * 4 + 2 * Half + (Run == 1 ? lane / 2 : lane) % 2;
  }>(first, second);
}

/// Transposes the four floats that load_quarters gives for each row.
inline std::array<Floats, 4> transpose_quarters(const std::array<Ints, 4>& in) {
  const std::array<Ints, 4> pairs{interleave<1, 0>(in[0], in[1]), interleave<1, 0>(in[2], in[3]),
                                  interleave<1, 1>(in[0], in[1]), interleave<1, 1>(in[2], in[3])};
  return {Floats(interleave<2, 0>(pairs[0], pairs[1])), Floats(interleave<2, 1>(pairs[0], pairs[1])),
          Floats(interleave<2, 0>(pairs[2], pairs[3])), Floats(interleave<2, 1>(pairs[2], pairs[3]))};
}

/// Each lane gets the value of lane `Lane` of its group of four.
template <int Lane>
Floats spread_in_quarters(Floats values) {
  return Floats(shuffle<[](int lane) { return lane / 4 * 4 + Lane; }>(Ints(values), Ints(values)));
}
#endif

/// Element i has float `first + i` of each lane's row. On a GPU the four must be aligned to 16 bytes.
template <class T>
FEDRECO_DEVICE inline __attribute__((always_inline)) std::array<T, 4> gather_four(const RowsOf<T>& rows, int first) {
  if constexpr (std::is_arithmetic_v<T>) {
#ifdef FEDRECO_ON_DEVICE
    return load_wide(*reinterpret_cast<const std::array<T, 4>*>(rows[0] + first));
#else
    return {rows[0][first], rows[0][first + 1], rows[0][first + 2], rows[0][first + 3]};
#endif
  } else {
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
    return transpose_quarters({load_quarters(rows.data(), first), load_quarters(&rows[1], first),
                               load_quarters(&rows[2], first), load_quarters(&rows[3], first)});
#else
    std::array<T, 4> columns{};
    for (int i = 0; i < 4 * width; ++i)
      columns[i / width][i % width] = read<float>(rows[i % width] + first + i / width);
    return columns;
#endif
  }
}

/// Interpolates linearly between what gather_four gives for `first` and for `second`.
template <class T>
FEDRECO_DEVICE inline __attribute__((always_inline)) std::array<T, 4> interpolate_four(const RowsOf<T>& rows, int first,
                                                                                       int second, T fraction) {
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
  if constexpr (!std::is_arithmetic_v<T>) {
    // Interpolating before the transposition halves the shuffles.
    const auto between = [&](int row, Floats share) __attribute__((always_inline)) {
      const auto before = Floats(load_quarters(&rows[row], first));
      return Ints(fma(share, Floats(load_quarters(&rows[row], second)) - before, before));
    };
    return transpose_quarters({between(0, spread_in_quarters<0>(fraction)), between(1, spread_in_quarters<1>(fraction)),
                               between(2, spread_in_quarters<2>(fraction)),
                               between(3, spread_in_quarters<3>(fraction))});
  }
#endif
  std::array<T, 4> values = gather_four<T>(rows, first);
  const std::array<T, 4> after = gather_four<T>(rows, second);
  for (int i = 0; i < 4; ++i) values[i] = fma(fraction, after[i] - values[i], values[i]);
  return values;
}

/// The two floats at each `address(lane)`. A GPU loads them at once if their type is aligned to 8 bytes.
template <class T, class Address>
FEDRECO_DEVICE inline __attribute__((always_inline)) std::array<T, 2> gather_two(Address address) {
  if constexpr (!std::is_arithmetic_v<T>) {
    const auto halves = fetch_pairs(address);
    return {T(halves[0]), T(halves[1])};
  } else if constexpr (alignof(decltype(*address(0))) >= 8) {
    return std::bit_cast<std::array<T, 2>>(load_wide<8>(*address(0)));
  } else {
    return {address(0)[0], address(0)[1]};
  }
}

/// Transposes whole rows, four floats at a time.
template <class T, std::size_t Count>
void gather_rows(const RowsOf<T> rows, std::array<T, Count>& columns) {
  static_assert(Count % 4 == 0);
  for (int first = 0; first < static_cast<int>(Count); first += 4) {
    const std::array<T, 4> four = gather_four<T>(rows, first);
    for (int i = 0; i < 4; ++i) columns[first + i] = four[i];
  }
}

#if defined(FEDRECO_AVX512)
__attribute__((noinline)) inline std::array<Floats, 2> gather_far_neighbours(const float* table, Ints index) {
  const auto [own, next] = fetch_pairs(table, std::bit_cast<std::array<std::int32_t, width>>(index).data());
  return {Floats(own), Floats(next)};
}

/// table[index] and table[index + 1]. Indices that lie close together are looked up in two registers, so a vector's
/// length on both sides of the first must be readable.
inline __attribute__((always_inline)) std::array<Floats, 2> gather_neighbours(const float* table, Ints index) {
  const int first = index[0] - (width - 1);
  const Ints place = index - first;
  if (any(at_least_unsigned(place, broadcast(2 * width - 1)))) [[unlikely]]
    return gather_far_neighbours(table, index);
  const auto low = read<Floats>(table + first);
  const auto high = read<Floats>(table + first + width);
  return {_mm512_permutex2var_ps(low, __m512i(place), high), _mm512_permutex2var_ps(low, __m512i(place + 1), high)};
}
#endif

/// A float for each lane, from consecutive places.
template <class T>
FEDRECO_DEVICE T floats_at(const float* first) {
  if constexpr (std::is_arithmetic_v<T>) {
    return *first;
  } else {
    return read<T>(first);
  }
}

/// One lane's value.
template <class T>
FEDRECO_DEVICE auto in_lane(const T& values, [[maybe_unused]] int lane) {
  if constexpr (std::is_arithmetic_v<T>) {
    return values;
  } else {
    return values[lane];
  }
}

/// The same for a vector of integers in memory. Loading a lane is cheaper than extracting it from a register.
template <class Int>
FEDRECO_DEVICE inline __attribute__((always_inline)) std::int32_t in_memory(const Int& values,
                                                                            [[maybe_unused]] int lane) {
  if constexpr (std::is_arithmetic_v<Int>) {
    return values;
  } else {
    using Lane = std::int32_t __attribute__((may_alias));
    return reinterpret_cast<const volatile Lane*>(&values)[lane];
  }
}

/// 0, 1, 2, ...
template <class T>
FEDRECO_DEVICE T lane_numbers() {
  if constexpr (std::is_arithmetic_v<T>) {
    return 0;
  } else {
    return Convert::to_float(count_from(0));
  }
}

/// Both conversions round towards zero. The value must fit in 32 bits.
template <class T>
FEDRECO_DEVICE auto to_int(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<std::int32_t>(value);
  } else {
    return Convert::to_int(value);
  }
}

FEDRECO_DEVICE inline float to_float(std::int32_t value) { return static_cast<float>(value); }
inline Floats to_float(Ints values) { return Convert::to_float(values); }

template <class T>
FEDRECO_DEVICE T truncated(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(to_int(value));
  } else {
    return Convert::to_float(to_int(value));
  }
}

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::lanes
