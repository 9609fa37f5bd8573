#pragma once

// What makes two hits a doublet, and two doublets a link.

#include <numbers>

#include "tracking/circle.hpp"
#include "tracking/setup.hpp"

namespace fedreco::tracking {

template <class Float>
struct Spot {
  Float r;
  Float z;
  Float phi;   ///< In counts, continued across the wrap.
  Float size;  ///< Along the columns. Not positive if it is unknown.
};

/// The part of is_doublet that needs no outer hit.
template <class Float>
FEDRECO_DEVICE auto may_be_inner(const PairCuts& cuts, const Spot<Float>& inner) {
  return inner.z >= cuts.min_z && inner.z <= cuts.max_z;
}

template <class Float>
FEDRECO_DEVICE auto is_doublet(const PairCuts& cuts, const Spot<Float>& inner, const Spot<Float>& outer) {
  using lanes::abs;
  constexpr float radians_per_count = std::numbers::pi_v<float> / 32768;
  constexpr float size_per_slope = 8 * 0.0285F / 0.015F;  // Eighths of a barrel sensor's thickness over its pitch.
  const Float dr = outer.r - inner.r;
  const Float dphi = abs(outer.phi - inner.phi);
  const auto fits = may_be_inner(cuts, inner) && dphi <= static_cast<float>(cuts.max_dphi) && dr <= cuts.max_dr &&
                    abs(inner.z * outer.r - inner.r * outer.z) <= cuts.max_z0 * dr &&
                    square(dphi * radians_per_count) * (cuts.min_diameter2 - inner.r * outer.r) <= dr * dr;
  if (cuts.shape == PairCuts::Shape::barrel_to_barrel) {
    return fits && (lanes::min(inner.size, outer.size) <= 0.0F || abs(inner.size - outer.size) <= cuts.size_tolerance);
  }
  if (cuts.shape == PairCuts::Shape::barrel_to_disk) {
    const Float excess = size_per_slope * abs(outer.z - inner.z) - inner.size * dr;
    return fits && (inner.size <= 0.0F || (inner.size >= cuts.min_size && abs(excess) <= cuts.size_tolerance * dr));
  }
  return fits;
}

/// In the r-z plane. The inner and the outer hit are given relative to the middle one.
template <class Float>
FEDRECO_DEVICE auto is_straight(Float inner_r, Float inner_z, float outer_r, float outer_z, float max_kink2) {
  const Float dr2 = square(outer_r - inner_r);
  return square(outer_z * inner_r - inner_z * outer_r) <= max_kink2 * dr2 * (dr2 + square(outer_z - inner_z));
}

/// In the x-y plane: not too curved, and close to the beam.
template <class Float, class Int>
FEDRECO_DEVICE auto comes_from_beam(const Circle<Float>& circle, Int inner_layer, const LinkConfig& config) {
  const Float reach = inner_layer == 0 ? splat<Float>(config.max_dca_layer0) : splat<Float>(config.max_dca);
  return lanes::abs(circle.curvature) <= config.max_curvature &&
         lanes::abs(circle.power({Float{}, Float{}}) - circle.curvature * reach * reach) < 2.0F * reach;
}

}  // namespace fedreco::tracking
