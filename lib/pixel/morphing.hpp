#pragma once

// Radiation damage splits long clusters. Morphing mends them: a module's pixels are dilated with the 3 x 3 square and
// eroded with the cross, and what that adds links its neighbours. The added pixels count for nothing else, so they are
// never made: each digi is joined with those that they would link it to.

#include <array>

#include "core/device.hpp"
#include "pixel/layout.hpp"

namespace fedreco::pixel {

/// The two modules at each end of a ladder of layer 1, and the one at each end in layer 2.
constexpr bool is_morphed(int module) {
  constexpr int end_of_layer2 = 320;
  const unsigned positions = module < layer1_modules ? 0b1100'0011U : module < end_of_layer2 ? 0b1000'0001U : 0;
  return (positions >> (static_cast<unsigned>(module) % 8) & 1U) != 0;
}

/// An added pixel touches a real one, so a link spans at most this many rows and columns.
inline constexpr int morphing_reach = 3;

/// The pixels around a digi that decide its links: a word for each row, with a bit for each column.
struct Surroundings {
  static constexpr int radius = morphing_reach + 1;
  static constexpr int size = 2 * radius + 1;
  using Rows = std::array<std::uint32_t, size>;
  Rows rows{};

  /// What a key is less, to have its row and column in the surroundings of the digi at `centre`.
  static constexpr std::int32_t origin(std::int32_t centre) { return centre - radius * (key_column_step + 1); }

  /// The pixels that touch the digi, or are linked to it by one or two others, be those real or added.
  [[nodiscard]] FEDRECO_INLINE Rows linked() const {
    const Rows closed = eroded(dilated(rows));
    Rows reached{};
    FEDRECO_UNROLL
    for (int row = radius - 1; row <= radius + 1; ++row) reached[row] = closed[row] & 0b111U << (radius - 1);
    return dilated(both(dilated(reached), closed));
  }

 private:
  // The outermost rows stay empty: nothing that is reached depends on them.
  FEDRECO_INLINE static Rows dilated(const Rows& in) {
    Rows out{};
    FEDRECO_UNROLL
    for (int row = 1; row + 1 < size; ++row) {
      const std::uint32_t any = in[row - 1] | in[row] | in[row + 1];
      out[row] = any | any << 1U | any >> 1U;
    }
    return out;
  }

  FEDRECO_INLINE static Rows eroded(const Rows& in) {
    Rows out{};
    FEDRECO_UNROLL
    for (int row = 1; row + 1 < size; ++row)
      out[row] = in[row - 1] & in[row] & in[row + 1] & in[row] << 1U & in[row] >> 1U;
    return out;
  }

  FEDRECO_INLINE static Rows both(Rows a, const Rows& b) {
    FEDRECO_UNROLL
    for (int row = 0; row < size; ++row) a[row] &= b[row];
    return a;
  }
};

/// Calls `join(other)` for the digis before `index` that morphing links to it, if `is_apart(other)` from its cluster.
/// The keys rise.
template <class IsApart, class Join>
FEDRECO_INLINE void for_each_earlier_link(int index, const std::int32_t* keys, int size, IsApart is_apart, Join join) {
  // Keys leave room around a module's rows and columns, so no edge needs a test.
  const std::int32_t origin = Surroundings::origin(keys[index]);
  const auto is_candidate = [&](int other) {
    const int row = row_of(keys[other] - origin);
    return row >= 1 && row <= 2 * morphing_reach + 1 && keys[other] >= origin + key_column_step && is_apart(other);
  };
  int first = index;
  bool has_candidate = false;
  FEDRECO_ROLLED
  for (; first > 0 && keys[first - 1] >= origin; --first) has_candidate = has_candidate || is_candidate(first - 1);
  if (!has_candidate) return;

  Surroundings near;
  FEDRECO_ROLLED
  for (int other = first; other < size && keys[other] < origin + Surroundings::size * key_column_step; ++other) {
    const std::int32_t place = keys[other] - origin;
    // A GPU keeps an array in registers only if its indices are constants.
    FEDRECO_UNROLL
    for (int row = 0; row < Surroundings::size; ++row) near.rows[row] |= row == row_of(place) ? 1U << col_of(place) : 0;
  }
  const Surroundings::Rows linked = near.linked();
  FEDRECO_ROLLED
  for (int other = first; other < index; ++other) {
    const std::int32_t place = keys[other] - origin;
    std::uint32_t columns = 0;
    FEDRECO_UNROLL
    for (int row = 0; row < Surroundings::size; ++row) columns |= row == row_of(place) ? linked[row] : 0;
    if ((columns >> col_of(place) & 1U) != 0 && is_apart(other)) join(other);
  }
}

}  // namespace fedreco::pixel
