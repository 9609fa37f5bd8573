#pragma once

// Circles in the x-y plane, given by a point, a direction and a curvature. A centre and a radius would be huge for a
// track of high pT, so floats would lose their precision, and they would be infinite for a straight track.

#include "core/simd/angles.hpp"
#include "tracking/batch.hpp"

namespace fedreco::tracking {

template <class Float>
struct Vec2 {
  Float x;
  Float y;

  FEDRECO_DEVICE Vec2 operator+(Vec2 other) const { return {x + other.x, y + other.y}; }
  FEDRECO_DEVICE Vec2 operator-(Vec2 other) const { return {x - other.x, y - other.y}; }
  FEDRECO_DEVICE Vec2 operator*(Float factor) const { return {x * factor, y * factor}; }
  [[nodiscard]] FEDRECO_DEVICE Float dot(Vec2 other) const { return x * other.x + y * other.y; }
  [[nodiscard]] FEDRECO_DEVICE Float cross(Vec2 other) const { return x * other.y - y * other.x; }
  [[nodiscard]] FEDRECO_DEVICE Float norm2() const { return dot(*this); }
  [[nodiscard]] FEDRECO_DEVICE Vec2 left() const { return {-y, x}; }
};

/// The point of a circle that is closest to another point.
template <class Float>
struct Foot {
  Float arc;     ///< The arc length from the circle's start.
  Float offset;  ///< How far the other point is to the left of the circle.
  Vec2<Float> direction;
};

template <class Float>
struct Circle {
  Vec2<Float> start;
  Vec2<Float> direction;  ///< At the start.
  Float curvature;        ///< Positive if clockwise, as a positive particle turns.

  /// The result is NaN if two of the points coincide.
  FEDRECO_DEVICE static Circle through(Vec2<Float> first, Vec2<Float> second, Vec2<Float> third) {
    const Vec2<Float> a = second - first;
    const Vec2<Float> b = third - first;
    const Float scale = 1.0F / lanes::sqrt(a.norm2() * b.norm2() * (third - second).norm2());
    return {first, (a * b.norm2() - b * a.norm2()) * scale, -2.0F * a.cross(b) * scale};
  }

  /// Returns offset * (2 + curvature * offset) for the point's Foot, without taking a square root.
  [[nodiscard]] FEDRECO_DEVICE Float power(Vec2<Float> point) const {
    const Vec2<Float> from_start = point - start;
    return 2.0F * direction.cross(from_start) + curvature * from_start.norm2();
  }

  /// The point must be within a quarter turn of the start.
  [[nodiscard]] FEDRECO_DEVICE Foot<Float> foot_of(Vec2<Float> point) const {
    const Float ahead = direction.dot(point - start);
    // The sine and cosine of the turn, and the point's distance from the centre, all in radii.
    const Float sine = curvature * ahead;
    const Float cosine = 1.0F + curvature * direction.cross(point - start);
    const Float distance = lanes::sqrt(sine * sine + cosine * cosine);
    const Float half_arc = ahead / (distance + cosine);
    return {2.0F * half_arc * lanes::atan_ratio(curvature * half_arc), power(point) / (1.0F + distance),
            (direction * cosine - direction.left() * sine) * (1.0F / distance)};
  }
};

}  // namespace fedreco::tracking
