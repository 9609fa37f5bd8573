#pragma once

// A calorimeter as the clustering sees it: thresholds, positions and neighbours, by the place of each cell.

#include "calo/ecal_geometry.hpp"
#include "calo/hcal_geometry.hpp"
#include "calo/thresholds.hpp"
#include "ecal/conditions.hpp"

namespace fedreco::calo {

enum class Calorimeter : std::uint8_t { ecal, hcal };

inline constexpr int most_neighbours = 8;

struct alignas(16) CellCuts {
  float threshold = std::numeric_limits<float>::infinity();  ///< It stays infinite where there is no cell.
  float seed_threshold = 0;
  std::int32_t rank = 0;     ///< Among all cells, by detid.
  std::int16_t stencil = 0;  ///< Its row of `neighbours`.
  /// So many of its neighbours come first in that row, and decide on seeds and positions.
  std::int16_t close_neighbours = 0;
};

struct alignas(32) CellPosition {
  Point front;
  float threshold = 0;  ///< The ECAL's thresholds by crystal leave this one alone.
  /// For a crystal, its axis and its distance from the origin. For an HCAL cell, its eta and its phi.
  std::array<float, 4> detail{};
};

/// The rows of a sparse graph or matrix, in compressed form.
struct SparseRows {
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
};

struct HostCells {
  Calorimeter calorimeter;
  std::vector<CellCuts> cuts;
  std::vector<CellPosition> positions;
  /// How far a cell's place is from those of its neighbours. Cells with the same stencil share a row, so that the graph
  /// stays in the cache.
  SparseRows neighbours;

  [[nodiscard]] std::span<const std::int32_t> steps_from(int place) const {
    const int row = cuts[place].stencil;
    return {&neighbours.columns[neighbours.starts[row]],
            static_cast<std::size_t>(neighbours.starts[row + 1] - neighbours.starts[row])};
  }

  /// A crystal's value in `thresholds` is a further cut on its hits.
  static HostCells of_ecal(const EcalGeometry& geometry, const ecal::Constants& thresholds);
  static HostCells of_hcal(const HcalGeometry& geometry, const HcalThresholds& thresholds);
};

}  // namespace fedreco::calo
