#pragma once

#include "core/simd/angles.hpp"

namespace fedreco::calo {

/// A position in cm, or a direction.
struct Point {
  float x = 0;
  float y = 0;
  float z = 0;

  bool operator==(const Point&) const = default;
  constexpr Point operator+(Point other) const { return {x + other.x, y + other.y, z + other.z}; }
  constexpr Point operator-(Point other) const { return {x - other.x, y - other.y, z - other.z}; }
  constexpr Point operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
  [[nodiscard]] constexpr float across2() const { return x * x + y * y; }
  [[nodiscard]] constexpr float norm2() const { return across2() + z * z; }

  [[nodiscard]] FEDRECO_DEVICE float eta() const { return lanes::pseudorapidity(z / lanes::sqrt(across2())); }
  [[nodiscard]] FEDRECO_DEVICE float phi() const { return lanes::azimuth(x, y); }
  [[nodiscard]] FEDRECO_DEVICE float sin_theta() const { return lanes::sqrt(across2() / norm2()); }

  /// The point at a distance from the beam. It is for tables, which the host makes.
  static Point at(double across, double eta, double phi) {
    return {static_cast<float>(across * std::cos(phi)), static_cast<float>(across * std::sin(phi)),
            static_cast<float>(across * std::sinh(eta))};
  }
};

inline constexpr double degree = std::numbers::pi / 180;

/// The size of a difference of two azimuths, taken the short way round.
template <class T>
FEDRECO_DEVICE T azimuth_gap(T difference) {
  const T gap = lanes::abs(difference);
  return lanes::min(gap, 2 * std::numbers::pi_v<float> - gap);
}

}  // namespace fedreco::calo
