#pragma once

#include <vector>

#include "sim/collisions.hpp"
#include "tracking/conditions.hpp"

namespace fedreco::sim {

/// A path through a sensor, in its local frame.
struct Crossing {
  int module;
  double x;  ///< x and y are taken at half the sensor's thickness.
  double y;
  double dx_dz;
  double dy_dz;
};

/// Follows a particle outward through the built-in geometry, for at most half a turn. It scatters in every module, and
/// loses no energy.
std::vector<Crossing> transport(const Collisions& collisions, std::size_t particle, const tracking::Geometry& geometry,
                                Random& random);

}  // namespace fedreco::sim
