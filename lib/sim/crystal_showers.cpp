#include "sim/crystal_showers.hpp"

#include <algorithm>

#include "calo/ecal_geometry.hpp"
#include "ecal/endcap_map.hpp"
#include "ecal/grid.hpp"

namespace fedreco::sim {
namespace {

namespace nominal = calo::nominal;

/// A place on the front face, in crystals. Crystal i reaches from i to i + 1.
struct GridPoint {
  int side;  ///< 0 in the barrel.
  double row;
  double column;

  static GridPoint of(Vector3 point, bool is_barrel) {
    if (!is_barrel)
      return {point.z > 0 ? 1 : -1, 51 + point.x / nominal::endcap_pitch, 51 + point.y / nominal::endcap_pitch};
    const double rings = std::max(std::abs(point.eta()) - nominal::barrel_eta_gap, 0.0) / nominal::barrel_eta_step;
    return {0, 85 + std::copysign(rings, point.z), point.phi() / calo::degree + 370};
  }

  /// The dense index of the crystal so many steps away, or -1 if there is none.
  [[nodiscard]] int crystal(int rows = 0, int columns = 0) const {
    const int own_row = static_cast<int>(std::floor(row)) + rows;
    const int own_column = static_cast<int>(std::floor(column)) + columns;
    if (side == 0) return own_row >= 0 && own_row < 170 ? 360 * own_row + own_column % 360 : -1;
    return ecal::EndcapId{own_row, own_column, side}.is_valid() ? endcap_index({own_row, own_column, side}) : -1;
  }

 private:
  /// EndcapId::hashed adds up all earlier rows, which is too slow for every crystal of every shower.
  static int endcap_index(ecal::EndcapId id) {
    static const std::vector<int> by_place = [] {
      std::vector<int> table(ecal::grid_places);
      for (int i = ecal::barrel_count; i < ecal::crystal_count; ++i) table[ecal::place_of(ecal::raw_ids()[i])] = i;
      return table;
    }();
    return by_place[ecal::place_of(id.raw())];
  }
};

constexpr int reach = 2;

/// The share of a shower in each of five rows of crystals around a coordinate. A shower has a core and a halo. A photon
/// in the middle of a crystal leaves three quarters of its energy there.
std::array<double, 2 * reach + 1> profile_at(double coordinate, ShowerShape shape) {
  const double core = shape == ShowerShape::hadronic ? 0.35 : 0.13;
  const double halo = shape == ShowerShape::track ? 0 : shape == ShowerShape::hadronic ? 0.6 : 0.27;
  const auto beyond = [&](double distance) {
    return ((1 - halo) * std::exp(-distance / core) + halo * std::exp(-distance / 0.6)) / 2;
  };
  const double inside = coordinate - std::floor(coordinate);
  const std::array edges{beyond(inside + 1), beyond(inside), beyond(1 - inside), beyond(2 - inside)};
  return {edges[0], edges[1] - edges[0], 1 - edges[1] - edges[2], edges[2] - edges[3], edges[3]};
}

}  // namespace

void shower_in_crystals(Vector3 entry, Vector3 direction, double gev, ShowerShape shape, Deposits& deposits,
                        Random& random) {
  constexpr double constant_term = 0.003;
  const bool is_barrel = std::abs(entry.z) < nominal::endcap_z - 1;
  const int first = GridPoint::of(entry, is_barrel).crystal();
  if (first < 0) return;
  // The crystals do not point along the particle, so the shower's centre may be in another than the one that it enters.
  const std::uint32_t raw = ecal::raw_ids()[first];
  const calo::Point own_axis = calo::axis_of(raw, nominal::front_of(raw));
  const Vector3 axis{own_axis.x, own_axis.y, own_axis.z};
  const double depth = std::max(
      calo::shower_depth(static_cast<float>(std::log2(gev)), is_barrel, static_cast<float>(entry.unit().z)), 1.0F);
  const Vector3 centre = entry + direction * (depth + random.normal());
  const double behind =
      is_barrel ? (centre.across() - nominal::barrel_radius) / axis.across() : (centre.z - entry.z) / axis.z;
  const GridPoint at = GridPoint::of(centre - axis * behind, is_barrel);

  // Each crystal fluctuates by itself, which also moves the position.
  const double stochastic_term = is_barrel ? 0.028 : 0.057;
  const double measured = gev * random.smearing(constant_term);
  const auto rows = profile_at(at.row, shape);
  const auto columns = profile_at(at.column, shape);
  for (int i = -reach; i <= reach; ++i) {
    for (int j = -reach; j <= reach; ++j) {
      const int crystal = at.crystal(i, j);
      const double mean = measured * rows[i + reach] * columns[j + reach];
      if (crystal < 0) continue;
      deposits.ecal[crystal] +=
          static_cast<float>(mean < 0.01 ? mean : mean * random.smearing(stochastic_term / std::sqrt(mean)));
    }
  }
}

int crystal_in_same_ring(int crystal, Random& random) {
  if (crystal < ecal::barrel_count) return crystal - crystal % 360 + random.below(360);
  const calo::Point front = nominal::front_of(ecal::raw_ids()[crystal]);
  return GridPoint::of(Vector3{front.x, front.y, front.z}.turned(random.uniform(0, 2 * std::numbers::pi)), false)
      .crystal();
}

}  // namespace fedreco::sim
