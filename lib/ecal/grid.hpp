#pragma once

// Where the crystals are on the grids of the barrel and the endcaps, and which are next to each other.

#include "ecal/numbering.hpp"

namespace fedreco::ecal {

constexpr bool is_barrel_id(std::uint32_t raw) { return (raw >> 25U & 7U) == 1; }

/// A grid is numbered in bands of this many rows, column by column. Places with close numbers are then close in space.
inline constexpr int band_rows = 4;
inline constexpr int barrel_places = 172 * 360;
inline constexpr int grid_places = barrel_places + 2 * 100 * 100;

/// The place of a crystal, which is below grid_places.
constexpr int place_of(std::uint32_t raw) {
  if (is_barrel_id(raw)) {
    const BarrelId id = BarrelId::of_raw(raw);
    const auto row = static_cast<unsigned>(id.ieta + (id.ieta > 0 ? 84 : 85));
    return static_cast<int>((row / band_rows * 360 + id.iphi - 1) * band_rows + row % band_rows);
  }
  const EndcapId id = EndcapId::of_raw(raw);
  const auto row = static_cast<unsigned>(id.iy + (id.iz > 0 ? 99 : -1));
  // Every second band runs backwards, so that it starts where the last one ended.
  const int column = row / band_rows % 2 == 0 ? id.ix - 1 : 100 - id.ix;
  return barrel_places + static_cast<int>((row / band_rows * 100 + column) * band_rows + row % band_rows);
}

/// The raw id of the crystal at a distance in ieta and iphi, or in ix and iy. It is 0 if there is none.
constexpr std::uint32_t moved_by(std::uint32_t raw, int first, int second) {
  if (is_barrel_id(raw)) {
    const BarrelId from = BarrelId::of_raw(raw);
    const int row = from.ieta - (from.ieta > 0 ? 1 : 0) + first;
    const BarrelId to{row >= 0 ? row + 1 : row, (from.iphi + 359 + second) % 360 + 1};
    return to.is_valid() ? to.raw() : 0;
  }
  const EndcapId from = EndcapId::of_raw(raw);
  const EndcapId to{from.ix + first, from.iy + second, from.iz};
  return to.is_valid() ? to.raw() : 0;
}

}  // namespace fedreco::ecal
