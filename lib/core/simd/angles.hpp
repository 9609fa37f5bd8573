#pragma once

// Angles, accurate to 1e-6. Unlike the functions of a maths library, these give the same bits everywhere.

#include <numbers>

#include "core/simd/logarithm.hpp"

namespace fedreco::lanes {
inline namespace FEDRECO_LANES_TAG {

/// atan(w) / w for |w| up to 1, within 2e-8 (Abramowitz and Stegun 4.4.49).
template <class Float>
FEDRECO_DEVICE Float atan_ratio(Float w) {
  const Float x = w * w;
  const Float tail = -0.0752896400F + x * (0.0429096138F + x * (-0.0161657367F + x * 0.0028662257F));
  return 1.0F + x * (-0.3333314528F + x * (0.1999355085F + x * (-0.1420889944F + x * (0.1065626393F + x * tail))));
}

/// The result is from -pi to pi. The direction may have any length.
FEDRECO_DEVICE inline float azimuth(float along_x, float along_y) {
  constexpr float eighth_turn = std::numbers::pi_v<float> / 4;
  const float x = abs(along_x);
  const float y = abs(along_y);
  const float tangent = (y - x) / max(y + x, 1e-30F);
  const float from_diagonal = tangent * atan_ratio(tangent);
  return std::copysign(2 * eighth_turn + std::copysign(1.0F, along_x) * (from_diagonal - eighth_turn), along_y);
}

FEDRECO_DEVICE inline float pseudorapidity(float cot_theta) {
  const float growth = abs(cot_theta) + sqrt(1 + cot_theta * cot_theta);
  return std::copysign(std::numbers::ln2_v<float> * log2(growth), cot_theta);
}

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::lanes
