#pragma once

// A track's angles, accurate to 1e-6. Unlike the functions of a maths library, these give the same bits everywhere.

#include <numbers>

#include "tracking/circle.hpp"

namespace fedreco::tracking {

/// The result is from -pi to pi. The direction may have any length.
FEDRECO_DEVICE inline float azimuth(Vec2<float> direction) {
  constexpr float eighth_turn = std::numbers::pi_v<float> / 4;
  const float x = lanes::abs(direction.x);
  const float y = lanes::abs(direction.y);
  const float tangent = (y - x) / lanes::max(y + x, 1e-30F);
  const float from_diagonal = tangent * atan_ratio(tangent);
  return std::copysign(2 * eighth_turn + std::copysign(1.0F, direction.x) * (from_diagonal - eighth_turn), direction.y);
}

FEDRECO_DEVICE inline float pseudorapidity(float cot_theta) {
  const float growth = lanes::abs(cot_theta) + lanes::sqrt(1 + cot_theta * cot_theta);
  return std::copysign(std::numbers::ln2_v<float> * lanes::log2(growth), cot_theta);
}

}  // namespace fedreco::tracking
