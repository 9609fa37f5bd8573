#include "calo/tower_matrix.hpp"

#include <algorithm>

namespace fedreco::calo {
namespace {

constexpr int last_barrel_tower = 17;
constexpr int last_tower = 41;

/// CMSSW points a tower at a depth inside the HCAL, which is a little off the middle of its ring. The values for rings
/// 16 to 29 are those of its stored towers.
double tower_eta(int ring) {
  constexpr std::array endcap{1.34837, 1.4354,  1.52233, 1.60936, 1.69638, 1.78615, 1.88106,
                              1.9874,  2.10819, 2.24735, 2.41081, 2.57541, 2.78452, 2.87445};
  if (ring >= first_forward_tower) return (forward_ring_edge(ring - 1) + forward_ring_edge(ring)) / 2;
  if (ring >= 16) return endcap.at(ring - 16);
  const double middle = (ring_edge(ring - 1) + ring_edge(ring)) / 2;
  return middle + 5.4e-4 * std::tanh(middle);
}

TowerPlace tower_at(int ieta, int iphi) {
  const int ring = std::abs(ieta);
  const double eta = std::copysign(tower_eta(ring), ieta);
  const double phi = middle_phi(ring, iphi);
  // In HF the electromagnetic energy is a difference, and may be negative.
  const float least_em = ring >= first_forward_tower ? -std::numeric_limits<float>::infinity()
                         : ring <= last_barrel_tower ? 0.2F
                                                     : 0.45F;
  return {static_cast<std::int16_t>(ieta), static_cast<std::int16_t>(iphi), least_em,
          Point::at(1 / std::cosh(eta), eta, phi)};
}

/// The values of the matrix, in any order.
class Entries {
 public:
  explicit Entries(const std::vector<TowerPlace>& towers)
      : by_row_(2 * towers.size()), tower_at_(grid_index(last_tower + 1, 1)) {
    for (int i = 0; const TowerPlace& tower : towers) tower_at_[grid_index(tower.ieta, tower.iphi)] = i++;
  }

  void add_em(int ieta, int iphi, int column, float value) { row(ieta, iphi, 0).emplace_back(column, value); }
  void add_had(int ieta, int iphi, int column, float value) { row(ieta, iphi, 1).emplace_back(column, value); }

  void store_in(HostTowers& matrix) const {
    for (const Row& own : by_row_) {
      for (const auto& [column, value] : own) {
        (column < ecal::grid_places ? matrix.crystals[column].entry
                                    : *std::ranges::find(matrix.cells[column - ecal::grid_places].entries, -1)) =
            static_cast<std::int32_t>(matrix.values.size());
        matrix.rows.columns.push_back(column);
        matrix.values.push_back(value);
      }
      matrix.rows.starts.push_back(static_cast<std::int32_t>(matrix.values.size()));
    }
  }

 private:
  using Row = std::vector<std::pair<int, float>>;

  static std::size_t grid_index(int ieta, int iphi) { return (ieta + last_tower) * 72 + iphi - 1; }
  Row& row(int ieta, int iphi, int part) { return by_row_[2 * tower_at_[grid_index(ieta, iphi)] + part]; }

  std::vector<Row> by_row_;
  std::vector<int> tower_at_;
};

void add_crystals(const EcalGeometry& geometry, const TowerMap& map, Entries& entries, HostTowers& matrix) {
  constexpr float barrel_shower_depth = 0.3F * 23;
  for (int crystal = 0; crystal < ecal::crystal_count; ++crystal) {
    const std::uint32_t raw = ecal::raw_ids()[crystal];
    const int place = ecal::place_of(raw);
    const bool is_barrel = crystal < ecal::barrel_count;
    if (is_barrel) {
      const auto id = ecal::BarrelId::of_raw(raw);
      entries.add_em((id.ring() / 5 + 1) * (id.ieta > 0 ? 1 : -1), covering_iphi(1, (id.iphi - 1) / 5 - 1), place, 1);
    } else {
      entries.add_em(map.ieta[crystal - ecal::barrel_count], map.iphi[crystal - ecal::barrel_count], place, 1);
    }
    matrix.crystals[place].shower_centre =
        geometry.fronts[crystal] + geometry.axes[crystal] * (is_barrel ? barrel_shower_depth : 0);
  }
}

/// Adds a cell of the HCAL, and returns its threshold.
float add_cell(hcal::CellId id, const HcalGeometry& geometry, const HcalThresholds& thresholds, Entries& entries) {
  const int column = ecal::grid_places + hcal_place_of(id.raw());
  const int side = id.ieta > 0 ? 1 : -1;
  if (id.subdetector == hcal::Subdetector::forward) {
    // The long fibres see all showers, and the short ones miss most of an electromagnetic shower.
    const int ieta = side * std::max(id.ring(), first_forward_tower);
    const bool is_long = id.depth == 1;
    entries.add_em(ieta, id.iphi, column, is_long ? 1 : -1);
    if (!is_long) entries.add_had(ieta, id.iphi, column, 2);
    return is_long ? 0.5F : 0.85F;
  }
  const int towers = geometry.spans_two_rings(id) ? 2 : 1;
  for (int i = 0; i < towers; ++i) entries.add_had(id.ieta + i * side, id.iphi, column, 1 / static_cast<float>(towers));
  return static_cast<float>(towers) * thresholds.of(id).in_tower;
}

}  // namespace

HostTowers::HostTowers(const EcalGeometry& ecal_geometry, const TowerMap& map, const HcalGeometry& hcal_geometry,
                       const HcalThresholds& thresholds)
    : crystals(ecal::grid_places), cells(hcal_places) {
  for (int ieta = -last_tower; ieta <= last_tower; ++ieta) {
    for (int iphi = 1; iphi <= 72 && ieta != 0; ++iphi) {
      if (covering_iphi(std::abs(ieta), iphi) == iphi) towers.push_back(tower_at(ieta, iphi));
    }
  }
  Entries entries(towers);
  add_crystals(ecal_geometry, map, entries, *this);
  for (const hcal::CellId id : hcal_cells())
    cells[hcal_place_of(id.raw())].threshold = add_cell(id, hcal_geometry, thresholds, entries);
  entries.store_in(*this);
}

}  // namespace fedreco::calo
