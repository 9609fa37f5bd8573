#pragma once

#include <cmath>

namespace fedreco::sim {

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;

  Vector3 operator+(const Vector3& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector3 operator-(const Vector3& other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector3 operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  [[nodiscard]] double dot(const Vector3& other) const { return x * other.x + y * other.y + z * other.z; }
  [[nodiscard]] Vector3 cross(const Vector3& other) const {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
  [[nodiscard]] Vector3 unit() const { return *this * (1 / std::sqrt(dot(*this))); }

  [[nodiscard]] double across() const { return std::sqrt(x * x + y * y); }
  [[nodiscard]] double eta() const { return std::asinh(z / across()); }
  [[nodiscard]] double phi() const { return std::atan2(y, x); }

  /// A unit vector.
  static Vector3 toward(double eta, double phi) { return Vector3{1 / std::cosh(eta), 0, std::tanh(eta)}.turned(phi); }

  /// The vector rotated anticlockwise about the z axis.
  [[nodiscard]] Vector3 turned(double angle) const {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    return {x * cosine - y * sine, x * sine + y * cosine, z};
  }
};

}  // namespace fedreco::sim
