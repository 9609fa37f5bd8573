#pragma once

// From one record for each channel to one vector for each member.

#include "core/lane_math.hpp"

namespace fedreco::lanes::inline FEDRECO_LANES_TAG {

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

/// Within each four lanes, takes runs of that length from both vectors in turn: of their low halves, or their high.
template <int Run, int Half>
Ints interleave(Ints first, Ints second) {
  return shuffle<[](int lane) {
    return lane / Run % 2 * width + lane / 4 * 4 + 2 * Half + (Run == 1 ? lane / 2 : lane) % 2;
  }>(first, second);
}
#endif

/// columns[i] gets float i of each lane's row. Rows are read in whole fours.
template <class T, std::size_t Count>
FEDRECO_DEVICE void gather_rows(const RowsOf<T>& rows, std::array<T, Count>& columns) {
  static_assert(Count % 4 == 0);
  if constexpr (std::is_arithmetic_v<T>) {
    for (std::size_t i = 0; i < Count; ++i) columns[i] = rows[0][i];
  } else {
#if defined(FEDRECO_AVX512) || defined(FEDRECO_AVX2)
    const RowsOf<T> own = rows;  // The stores cannot change a copy.
    for (int i = 0; i < static_cast<int>(Count); i += 4) {
      const std::array<Ints, 4> in{load_quarters(own.data(), i), load_quarters(&own[1], i), load_quarters(&own[2], i),
                                   load_quarters(&own[3], i)};
      const std::array<Ints, 4> pairs{interleave<1, 0>(in[0], in[1]), interleave<1, 0>(in[2], in[3]),
                                      interleave<1, 1>(in[0], in[1]), interleave<1, 1>(in[2], in[3])};
      columns[i] = Floats(interleave<2, 0>(pairs[0], pairs[1]));
      columns[i + 1] = Floats(interleave<2, 1>(pairs[0], pairs[1]));
      columns[i + 2] = Floats(interleave<2, 0>(pairs[2], pairs[3]));
      columns[i + 3] = Floats(interleave<2, 1>(pairs[2], pairs[3]));
    }
#else
    for (std::size_t i = 0; i < Count; ++i) {
      for (int lane = 0; lane < width; ++lane) columns[i][lane] = rows[lane][i];
    }
#endif
  }
}

/// One lane's value.
template <class T>
FEDRECO_DEVICE ScalarOf<T> in_lane(T values, [[maybe_unused]] int lane) {
  if constexpr (std::is_arithmetic_v<T>) {
    return values;
  } else {
    return values[lane];
  }
}

}  // namespace fedreco::lanes::inline FEDRECO_LANES_TAG
