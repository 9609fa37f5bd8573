#pragma once

// The built-in Phase-1 geometry: regular rings of modules with the detector's overall dimensions, in cm. It is not the
// real geometry of CMS.

#include <vector>

#include "tracking/conditions.hpp"

namespace fedreco::sim {

/// Ladders of the barrel, or modules of a disk, at equal steps of azimuth.
struct Ring {
  int first_module;
  int places;
  double radius;
  double z;  ///< 0 in the barrel.

  [[nodiscard]] bool is_barrel() const { return z == 0; }
};

inline constexpr double module_spacing = 6.7;  ///< The distance between module centres along a ladder.

/// A barrel layer has one ring, and a disk has two.
const std::vector<Ring>& rings_of(int layer);

tracking::Geometry pixel_geometry();

}  // namespace fedreco::sim
