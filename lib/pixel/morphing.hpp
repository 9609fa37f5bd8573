#pragma once

// Radiation damage splits long clusters, and morphing joins the pieces. A module's pixels are dilated with the 3 x 3
// square and then eroded with the 3 x 3 cross. The pixels that this adds link their neighbours, but have no other
// effect. So the code never makes them: it joins each digi directly with the digis that they would link it to.

#include <cstdint>

#include "core/device.hpp"
#include "pixel/layout.hpp"

namespace fedreco::pixel {

/// True for the two modules at each end of a ladder in BPix1, and for the one at each end in BPix2. Morphing is for
/// Phase 1 only.
constexpr bool is_morphed(int module) {
  constexpr int end_of_layer1 = phase1.first_modules[1];
  constexpr int end_of_layer2 = phase1.first_modules[2];
  const unsigned positions = module < end_of_layer1 ? 0b1100'0011U : module < end_of_layer2 ? 0b1000'0001U : 0;
  return (positions >> (static_cast<unsigned>(module) % 8) & 1U) != 0;
}

/// An added pixel touches a real one, so a link spans at most this many rows and columns.
inline constexpr int morphing_reach = 3;

/// The 9 x 9 pixels around a digi (its window) decide its links, and the linked digis lie in the inner 7 x 7. A Mask
/// covers those 7 x 7 pixels, with a byte for each row and a bit for each column.
namespace window {

using Mask = std::uint64_t;

inline constexpr int radius = morphing_reach + 1;
inline constexpr int size = 2 * radius + 1;
inline constexpr Mask all = 0x7F7F7F7F7F7F7F;

/// The corner of the 9 x 9 pixels around `centre`. Subtract it from a key to get the row and column in that window.
constexpr std::int32_t origin(std::int32_t centre) { return centre - radius * (key_column_step + 1); }

/// `bit` is the mask of one pixel of the window, and `square` is the mask of the 3 x 3 pixels around it.
constexpr Mask bit(int row, int col) { return Mask{1} << (8 * (row - 1) + col - 1); }
constexpr Mask square(int row, int col) {
  const Mask three_rows = (7U << col >> 2U & 0x7FU) * Mask{0x010101};
  return (row < 2 ? three_rows >> 8 * (2 - row) : three_rows << 8 * (row - 2)) & all;
}

constexpr Mask dilate(Mask mask) {
  mask |= mask << 1U | mask >> 1U;
  return mask | mask << 8U | mask >> 8U;
}

/// Given the dilated pixels, returns the places that are linked to the digi through one or two real or added pixels.
constexpr Mask linked(Mask dilated) {
  const Mask eroded = dilated & dilated << 1U & dilated >> 1U & dilated << 8U & dilated >> 8U;
  return dilate(dilate(eroded & square(radius, radius)) & eroded);
}

}  // namespace window

/// Calls `join(other)` for the digis before `index` that morphing links to it. `is_apart(other)` says whether a digi is
/// in another cluster, and only those are joined. The keys must be sorted.
template <class IsApart, class Join>
FEDRECO_DEVICE void for_each_earlier_link(int index, const std::int32_t* keys, int size, IsApart is_apart, Join join) {
  // Keys have unused values around a module's rows and columns, so the edges need no test.
  const std::int32_t origin = window::origin(keys[index]);
  const auto is_candidate = [&](int other) {
    const std::int32_t place = keys[other] - origin;
    return row_of(place) >= 1 && row_of(place) < window::size - 1 && col_of(place) >= 1 && is_apart(other);
  };
  int first = index;
  bool has_candidate = false;
  FEDRECO_ROLLED
  for (; first > 0 && keys[first - 1] >= origin; --first) has_candidate = has_candidate || is_candidate(first - 1);
  if (!has_candidate) return;

  window::Mask dilated = 0;
  FEDRECO_ROLLED
  for (int other = first; other < size && keys[other] < origin + window::size * key_column_step; ++other) {
    const std::int32_t place = keys[other] - origin;
    if (row_of(place) < window::size) dilated |= window::square(row_of(place), col_of(place));
  }
  const window::Mask linked = window::linked(dilated);
  FEDRECO_ROLLED
  for (int other = first; other < index; ++other) {
    const std::int32_t place = keys[other] - origin;
    if (is_candidate(other) && (linked & window::bit(row_of(place), col_of(place))) != 0) join(other);
  }
}

}  // namespace fedreco::pixel
