#pragma once

#include <vector>

#include "sim/collisions.hpp"
#include "sim/ring.hpp"

namespace fedreco::sim {

/// A built-in geometry, with what it takes to find the modules on a particle's way.
struct Tracker {
  explicit Tracker(const pixel::Layout& its_layout);

  pixel::Layout layout;
  tracking::Geometry geometry;
  Rings rings;
  std::vector<std::array<double, 2>> half_pitches;  ///< By module: half its size along x and y, in pitches.

  /// The index of a layer in a table that has values for four barrel layers and then for all disks.
  [[nodiscard]] int kind_of(int layer) const { return layer < layout.barrel_layers ? layer : 4; }
};

/// A path through a sensor, in its local frame.
struct Crossing {
  int module;
  double x;  ///< x and y are taken at half the sensor's thickness.
  double y;
  double dx_dz;
  double dy_dz;
};

/// Follows a particle outward through the tracker, for at most half a turn. It scatters in every module, and
/// loses no energy.
std::vector<Crossing> transport(const Collisions& collisions, std::size_t particle, const Tracker& tracker,
                                Random& random);

}  // namespace fedreco::sim
