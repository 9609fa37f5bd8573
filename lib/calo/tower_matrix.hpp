#pragma once

// The energies of the towers are the product of a sparse matrix and the energies of the cells. Row 2t gives the
// electromagnetic energy of tower t, and row 2t + 1 its hadronic energy. The columns are the places of the ECAL, and
// then those of the HCAL.

#include "calo/cells.hpp"
#include "calo/tower_map.hpp"

namespace fedreco::calo {

/// A column of the ECAL. It has one entry, whose value is 1.
struct alignas(16) TowerCrystal {
  Point shower_centre;
  std::int32_t entry = 0;  ///< Where the matrix stores it.
};

/// A crystal counts if the size of its energy reaches this. Negative noise then cancels the positive.
constexpr float least_in_tower(std::uint32_t raw_id) { return ecal::is_barrel_id(raw_id) ? 0.07F : 0.3F; }

/// A column of the HCAL.
struct TowerCell {
  float threshold = std::numeric_limits<float>::infinity();
  std::array<std::int32_t, 2> entries{-1, -1};  ///< Where the matrix stores its one or two values.
};

struct alignas(32) TowerPlace {
  std::int16_t ieta;
  std::int16_t iphi;
  float least_em;   ///< A smaller electromagnetic energy is dropped.
  Point direction;  ///< A unit vector, for the hadronic energy and for all energy in HF.
};

inline constexpr int first_forward_tower = 30;

struct HostTowers {
  std::vector<TowerPlace> towers;  ///< By ieta and iphi.
  SparseRows rows;
  std::vector<float> values;
  std::vector<TowerCrystal> crystals;  ///< By place.
  std::vector<TowerCell> cells;        ///< By place.

  HostTowers(const EcalGeometry& ecal_geometry, const TowerMap& map, const HcalGeometry& hcal_geometry,
             const HcalThresholds& thresholds);
};

}  // namespace fedreco::calo
