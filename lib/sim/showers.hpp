#pragma once

#include "calo/hcal_geometry.hpp"
#include "sim/collisions.hpp"
#include "sim/deposits.hpp"
#include "sim/vector3.hpp"

namespace fedreco::sim {

/// Follows the particles through the field to the calorimeters, and lets them shower there. The tracker has no
/// material, and hadrons have the same response as photons.
class Showers {
 public:
  explicit Showers(bool is_run1);

  [[nodiscard]] Deposits deposits_of(const Collisions& collisions, Random& random) const;
  /// Simulates the collisions of another bunch crossing too, whose mean number is `pileup`.
  [[nodiscard]] Crossings crossings_of(const Collisions& triggered, double pileup, Random& random) const;

 private:
  struct Ray {
    Vector3 start;
    Vector3 direction;
  };

  void shower(Ray ray, double gev, int charge, bool is_photon, Deposits& deposits, Random& random) const;
  void shower_in_hcal(Ray ray, double gev, Deposits& deposits, Random& random) const;
  /// The detid of the cell of HB, HE or HO at a point, or 0 if there is none.
  [[nodiscard]] std::uint32_t cell_at(Vector3 point) const;

  bool is_run1_;
  /// For each ring of HB and of HE, its depths and their front faces.
  std::array<std::array<std::vector<std::pair<int, double>>, 30>, 2> depths_;
};

}  // namespace fedreco::sim
