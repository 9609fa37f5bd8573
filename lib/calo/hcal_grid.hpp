#pragma once

// A numbering of the cells of HB, HE and HF that has room for the cells of every year.

#include "ecal/grid.hpp"
#include "hcal/ids.hpp"

namespace fedreco::calo {

inline constexpr int hb_depths = 4;
inline constexpr int he_depths = 7;
inline constexpr int first_wide_ring = 21;  ///< From here on a cell spans two values of iphi.

/// Each depth of HB and HE is a grid of 32 rows, numbered in bands like the ECAL's.
inline constexpr int depth_places = 32 * 72;
inline constexpr int central_places = (hb_depths + he_depths) * depth_places;
/// The last place is for every id that has no other, such as those of HO.
inline constexpr int hcal_places = central_places + 2 * 26 * 72 + 1;

constexpr int hcal_place_of(std::uint32_t raw) {
  using enum hcal::Subdetector;
  constexpr unsigned band = ecal::band_rows;
  const auto id = hcal::CellId::of_raw(raw);
  const auto is_from = [](int value, int least, int most) { return value >= least && value <= most; };
  const auto in_layer = [&](int layer, unsigned row) {
    return layer * depth_places + static_cast<int>((row / band * 72 + id.iphi - 1) * band + row % band);
  };
  const int side = id.ieta > 0 ? 1 : 0;
  if (!is_from(id.iphi, 1, 72)) return hcal_places - 1;
  if (id.subdetector == barrel && is_from(id.ring(), 1, 16) && is_from(id.depth, 1, hb_depths))
    return in_layer(id.depth - 1, id.ieta + 16 - side);
  if (id.subdetector == endcap && is_from(id.ring(), 16, 29) && is_from(id.depth, 1, he_depths))
    return in_layer(hb_depths + id.depth - 1, 16 * side + 29 - id.ring());
  if (id.subdetector == forward && is_from(id.ring(), 29, 41) && is_from(id.depth, 1, 2))
    return central_places + ((2 * id.depth - 2 + side) * 13 + id.ring() - 29) * 72 + id.iphi - 1;
  return hcal_places - 1;
}

/// How many values of iphi a cell or a tower spans. It is named after the first, which is odd.
constexpr int phi_span(int ring) { return ring >= 40 ? 4 : ring >= first_wide_ring ? 2 : 1; }

/// The iphi of the cell in that ring which covers an iphi, also one that has run past 72 or below 1.
constexpr int covering_iphi(int ring, int iphi) {
  const int shift = ring >= 40 ? 2 : 0;
  const int column = (iphi + 143 - shift) % 72;
  return column - column % phi_span(ring) + shift + 1;
}

}  // namespace fedreco::calo
