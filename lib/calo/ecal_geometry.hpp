#pragma once

#include <string_view>
#include <vector>

#include "calo/point.hpp"
#include "core/table.hpp"

namespace fedreco::calo {

/// Regular grids that were fitted to CMS's list of crystals.
namespace nominal {
inline constexpr double barrel_eta_gap = 0.0083;  ///< The first ring starts at this |eta|.
inline constexpr double barrel_eta_step = 0.017427;
inline constexpr double barrel_radius = 129.7;
inline constexpr double endcap_pitch = 2.994;
inline constexpr double endcap_z = 320.85;

/// The centre of a crystal's front face.
Point front_of(std::uint32_t raw_id);
}  // namespace nominal

/// The direction of a crystal's axis. The crystals point past the collisions, so that no particle runs along a gap.
Point axis_of(std::uint32_t raw_id, Point front);

/// How far behind the front face a shower has its centre, in cm.
FEDRECO_DEVICE inline float shower_depth(float log2_energy, bool is_barrel, float cos_theta) {
  constexpr float radiation_length = 0.89F;
  // The preshower, from |eta| 1.653 to 2.6, starts the showers early.
  const bool is_behind_preshower = lanes::abs(cos_theta) > 0.929268F && lanes::abs(cos_theta) < 0.989027F;
  const float at_one_gev = is_barrel ? 7.4F : is_behind_preshower ? 1.2F : 3.1F;
  return radiation_length * (at_one_gev + std::numbers::ln2_v<float> * log2_energy);
}

/// The crystals, by dense index.
struct EcalGeometry {
  static constexpr std::string_view table_name = "ecal/geometry";
  std::vector<Point> fronts;
  std::vector<Point> axes;

  static EcalGeometry nominal();
  /// Throws InputError if the crystal cannot be there.
  static void check(std::uint32_t raw_id, Point front);

  [[nodiscard]] Table to_table() const;
  static EcalGeometry from_table(const Table& table);
};

}  // namespace fedreco::calo
