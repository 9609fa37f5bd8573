#pragma once

// The cuts that two hits must pass to be a doublet, and that two doublets must pass to be a link.

#include <numbers>

#include "tracking/circle.hpp"
#include "tracking/setup.hpp"

namespace fedreco::tracking {

/// A hit in cylindrical coordinates, with the size of its cluster.
template <class Float>
struct PolarHit {
  Float r;
  Float z;
  Float phi;   ///< In the units of `iphi`. It may be moved by a whole turn, to compare hits across +-pi.
  Float size;  ///< Along the columns. It is NaN if unknown, and no cut rejects NaN.
};

/// Two hits are a doublet if the inner hit passes this test and both pass `fit_together`.
template <class Float>
FEDRECO_DEVICE auto may_be_inner(const PairCuts& cuts, const PolarHit<Float>& inner) {
  return both(both(inner.z >= cuts.min_z, inner.z <= cuts.max_z), !(inner.size < cuts.min_size));
}

template <class Float>
FEDRECO_DEVICE auto fit_together(const PairCuts& cuts, const PolarHit<Float>& inner, const PolarHit<Float>& outer) {
  using lanes::abs;
  using lanes::fnma;
  constexpr float counts_per_radian = 32768 / std::numbers::pi_v<float>;
  constexpr float size_per_slope = 8 * 0.0285F / 0.015F;  // A barrel sensor's thickness, in eighths of its pitch.
  const Float dr = outer.r - inner.r;
  const Float dphi2 = square(outer.phi - inner.phi);
  const auto is_near = both(dphi2 <= square(static_cast<float>(cuts.max_dphi)), dr <= cuts.max_dr);
  const auto is_from_beam = abs(fnma(inner.z, outer.r, inner.r * outer.z)) <= cuts.max_z0 * dr;
  const auto is_stiff =
      dphi2 * fnma(inner.r, outer.r, splat<Float>(cuts.min_diameter2)) <= square(dr * counts_per_radian);
  const auto fits = both(both(is_near, is_from_beam), is_stiff);
  if (cuts.shape == PairCuts::Shape::barrel_to_barrel)
    return both(fits, !(abs(inner.size - outer.size) > cuts.size_tolerance));
  if (cuts.shape == PairCuts::Shape::barrel_to_disk) {
    const Float excess = fnma(inner.size, dr, size_per_slope * abs(outer.z - inner.z));
    return both(fits, !(abs(excess) > cuts.size_tolerance * dr));
  }
  return fits;
}

/// Whether three hits line up in the r-z plane. The inner and outer hits are given relative to the middle hit.
template <class Float>
FEDRECO_DEVICE auto is_straight(Float inner_r, Float inner_z, Float outer_r, Float outer_z, float max_kink2) {
  const Float dr2 = square(outer_r - inner_r);
  const Float dz = outer_z - inner_z;
  return square(lanes::fnma(inner_z, outer_r, outer_z * inner_r)) <= max_kink2 * dr2 * lanes::fma(dz, dz, dr2);
}

/// Whether a circle in the x-y plane is not too curved, and passes close to the beam.
template <class Float, class Int>
FEDRECO_DEVICE auto comes_from_beam(const Circle<Float>& circle, Int inner_layer, const LinkConfig& config) {
  const Float reach = inner_layer == 0 ? splat<Float>(config.max_dca_layer0) : splat<Float>(config.max_dca);
  return lanes::abs(circle.curvature) <= config.max_curvature &&
         lanes::abs(circle.power({Float{}, Float{}}) - circle.curvature * reach * reach) < 2.0F * reach;
}

}  // namespace fedreco::tracking
