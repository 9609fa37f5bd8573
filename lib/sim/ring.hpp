#pragma once

// What the geometries of both pixel detectors are made of. Lengths are in cm.

#include <numbers>
#include <vector>

#include "sim/vector3.hpp"
#include "tracking/conditions.hpp"

namespace fedreco::sim {

inline constexpr double degree = std::numbers::pi / 180;
inline constexpr double module_spacing = 6.7;  ///< The distance between module centres along a ladder.

/// Ladders of the barrel, or blades of a disk, at nearly equal steps of azimuth.
struct Ring {
  int first_module;
  int places;
  int modules_per_place;
  double radius;
  double z;                ///< 0 in the barrel.
  double half_length;      ///< Of a module along z in the barrel, and of a place along the radius on a disk.
  int reach;               ///< A particle can cross this many places on each side of the nearest one.
  double first_place = 0;  ///< The azimuth of place 0, in steps.

  [[nodiscard]] bool is_barrel() const { return z == 0; }
};

/// By layer.
using Rings = std::vector<std::vector<Ring>>;

/// A sensor's centre, and its local x and y axes.
struct Placement {
  Vector3 centre;
  Vector3 x_axis;
  Vector3 y_axis;

  /// Sets the module's centre and rotation. `move` takes a direction to its global value.
  template <class Move>
  void apply(Move move, const Vector3& shift, tracking::Module& placed) const {
    const Vector3 moved = move(centre) + shift;
    placed.centre = {static_cast<float>(moved.x), static_cast<float>(moved.y), static_cast<float>(moved.z)};
    const std::array axes{x_axis, y_axis, x_axis.cross(y_axis)};
    for (std::size_t column = 0; column < axes.size(); ++column) {
      const Vector3 axis = move(axes[column]);
      placed.rotation[column] = static_cast<float>(axis.x);
      placed.rotation[3 + column] = static_cast<float>(axis.y);
      placed.rotation[6 + column] = static_cast<float>(axis.z);
    }
  }
};

}  // namespace fedreco::sim
