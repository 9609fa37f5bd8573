#pragma once

// The broken-line fit (Blobel, NIM A 566 (2006) 14), with Karimaki's circle parameters (NIM A 305 (1991) 187). A track
// is a helix through three of its hits, plus a sideways offset at each hit; multiple scattering constrains the kinks
// between the hits. Four hits have two kinks, so the solution needs only the closed-form inverse of a 2x2 matrix.

#include <array>
#include <numbers>

#include "core/simd/logarithm.hpp"
#include "tracking/circle.hpp"
#include "tracking/config.hpp"

namespace fedreco::tracking {

inline constexpr int fitted_hits = 4;

template <class Float>
using ByHit = std::array<Float, fitted_hits>;

template <class Float>
struct FitHit {
  Vec2<Float> xy;
  Float z;
  // The sensor's two axes in the global frame, each as long as the error along it.
  std::array<Float, 3> error_x;
  std::array<Float, 3> error_y;

  [[nodiscard]] FEDRECO_DEVICE Float variance_along(Vec2<Float> across, Float along_z) const {
    return square(across.x * error_x[0] + across.y * error_x[1] + along_z * error_x[2]) +
           square(across.x * error_y[0] + across.y * error_y[1] + along_z * error_y[2]);
  }
};

/// A track's parameters at its closest approach to the beam.
template <class Float>
struct Helix {
  Vec2<Float> direction;  ///< It is not normalised.
  Float tip;
  Float charge_over_pt;
  Float cot_theta;
  Float zip;
  Float chi2_ndof;
  std::array<Float, 6> cov_circle;
  std::array<Float, 3> cov_line;

  /// The result is finite even for a straight track.
  [[nodiscard]] FEDRECO_DEVICE Float pt() const {
    return 1.0F / lanes::max(lanes::abs(charge_over_pt), splat<Float>(1e-5F));
  }
};

/// One projection of a track: the offsets of its hits from the reference helix, and the kinks that they imply.
template <class Float>
class BrokenLine {
 public:
  using Pair = Vec2<Float>;  ///< A value for each kink.

  /// Where `has_four` is false, the last step and hit are ignored.
  template <class Mask>
  FEDRECO_DEVICE BrokenLine(const std::array<Float, 3>& steps, const ByHit<Float>& offsets,
                            const ByHit<Float>& variances, Pair scattering, Mask has_four)
      : first_step_(steps[0]), offsets_{offsets[0], offsets[1]}, variances_{variances[0], variances[1]} {
    const Float a = 1.0F / steps[0];
    const Float b = 1.0F / steps[1];
    const Float c = 1.0F / steps[2];
    const Float middle_slope = b * (offsets[2] - offsets[1]);
    kinks_ = {middle_slope - a * (offsets[1] - offsets[0]), c * (offsets[3] - offsets[2]) - middle_slope};
    lever_ = {Pair{a, Float{}} * variances[0], Pair{-a - b, b} * variances[1]};

    const Float first = scattering.x + a * a * variances[0] + square(a + b) * variances[1] + b * b * variances[2];
    const Float second = scattering.y + b * b * variances[1] + square(b + c) * variances[2] + c * c * variances[3];
    const Float shared = has_four ? -b * ((a + b) * variances[1] + (b + c) * variances[2]) : Float{};
    const Float scale = 1.0F / (first * second - shared * shared);
    weight_ = {second * scale, -shared * scale, has_four ? first * scale : Float{}};
  }

  /// The track where it leaves its first hit.
  struct Start {
    std::array<Float, 2> offsets;  ///< At the first two hits.
    Float slope;                   ///< The slope of the chord between those hits.
    Float curvature;               ///< The correction to the curvature of the reference helix.
    Float chi2;
    // The covariance of the first offset and the slope at a fixed curvature, their derivatives by the curvature, and
    // the variance of the curvature.
    std::array<Float, 3> covariance;
    Float offset_by_curvature;
    Float slope_by_curvature;
    Float curvature_variance;
  };

  [[nodiscard]] FEDRECO_DEVICE Start solve_straight() const { return solve(kinks_); }

  /// `bends` are the kinks that one unit of curvature accounts for.
  [[nodiscard]] FEDRECO_DEVICE Start solve_curved(Pair bends) const {
    const Pair weighted = weigh(bends);
    const Float variance = 1.0F / bends.dot(weighted);
    const Float curvature = -kinks_.dot(weighted) * variance;
    Start start = solve(kinks_ + bends * curvature);
    start.curvature = curvature;
    start.curvature_variance = variance;
    start.offset_by_curvature = -lever_[0].dot(weighted);
    start.slope_by_curvature = -(lever_[1] - lever_[0]).dot(weighted) / first_step_;
    return start;
  }

 private:
  [[nodiscard]] FEDRECO_DEVICE Pair weigh(Pair kinks) const {
    return {weight_[0] * kinks.x + weight_[1] * kinks.y, weight_[1] * kinks.x + weight_[2] * kinks.y};
  }

  [[nodiscard]] FEDRECO_DEVICE Start solve(Pair kinks) const {
    const Pair pulls = weigh(kinks);
    const Float per_step = 1.0F / first_step_;
    const Pair slope_lever = (lever_[1] - lever_[0]) * per_step;
    Start start{};
    start.offsets = {offsets_[0] - lever_[0].dot(pulls), offsets_[1] - lever_[1].dot(pulls)};
    start.slope = (start.offsets[1] - start.offsets[0]) * per_step;
    start.chi2 = kinks.dot(pulls);
    start.covariance = {variances_[0] - lever_[0].dot(weigh(lever_[0])),
                        -variances_[0] * per_step - lever_[0].dot(weigh(slope_lever)),
                        (variances_[0] + variances_[1]) * square(per_step) - slope_lever.dot(weigh(slope_lever))};
    return start;
  }

  Float first_step_;
  std::array<Float, 2> offsets_;
  std::array<Float, 2> variances_;
  Pair kinks_;
  std::array<Pair, 2> lever_;    ///< The covariance of each of the first two hits with the kinks.
  std::array<Float, 3> weight_;  ///< The inverse of the kinks' covariance.
};

template <class Float, class Mask>
class HelixFit {
 public:
  /// A track of three hits repeats its last hit.
  FEDRECO_DEVICE HelixFit(const ByHit<FitHit<Float>>& hits, Mask has_four, float gev_per_cm, const FitConfig& config)
      : hits_(hits),
        has_four_(has_four),
        gev_per_cm_(gev_per_cm),
        circle_(Circle<Float>::through(
            hits[0].xy, {has_four ? hits[2].xy.x : hits[1].xy.x, has_four ? hits[2].xy.y : hits[1].xy.y}, hits[3].xy)),
        beam_(circle_.foot_of({Float{}, Float{}})),
        feet_{Foot<Float>{Float{}, Float{}, circle_.direction}, circle_.foot_of(hits[1].xy),
              circle_.foot_of(hits[2].xy), circle_.foot_of(hits[3].xy)},
        slope_((hits[3].z - hits[0].z) / feet_[3].arc),
        path_per_arc_(lanes::sqrt(1.0F + slope_ * slope_)) {
    const Float per_pt =
        lanes::max(lanes::abs(circle_.curvature) / gev_per_cm, splat<Float>(1 / config.max_scattering_pt));
    const Float strength = config.scattering_factor * square(0.0136F * per_pt / path_per_arc_);
    for (int i = 0; i < 3; ++i) {
      arcs_[i] = feet_[i + 1].arc - feet_[i].arc;
      if (i == 2) arcs_[i] = has_four ? arcs_[i] : splat<Float>(1.0F);
      paths_[i] = (arcs_[i] + slope_ * (hits[i + 1].z - hits[i].z)) / path_per_arc_;
      const Float material = config.radiation_lengths_per_cm * lanes::abs(paths_[i]);
      scattering_[i] = strength * material * square(1.0F + 0.038F * std::numbers::ln2_v<float> * lanes::log2(material));
    }
  }

  [[nodiscard]] FEDRECO_DEVICE Helix<Float> result() const {
    Helix<Float> helix{};
    const Float chi2 = fit_line(helix) + fit_circle(helix);
    helix.chi2_ndof = has_four_ ? chi2 / 3.0F : chi2;
    return helix;
  }

 private:
  [[nodiscard]] FEDRECO_DEVICE Vec2<Float> kink_variances() const {
    return {scattering_[0] + scattering_[1], scattering_[1] + scattering_[2]};
  }

  /// Fits in the plane of arc length and z, rotated so that the reference runs along the first axis. Returns chi2.
  FEDRECO_DEVICE Float fit_line(Helix<Float>& helix) const {
    const Float cosine = 1.0F / path_per_arc_;
    ByHit<Float> offsets{};
    ByHit<Float> variances{};
    for (int i = 0; i < fitted_hits; ++i) {
      offsets[i] = (hits_[i].z - hits_[0].z - slope_ * feet_[i].arc) * cosine;
      variances[i] = hits_[i].variance_along(feet_[i].direction * (-slope_ * cosine), cosine);
    }
    const auto start = BrokenLine<Float>(paths_, offsets, variances, kink_variances(), has_four_).solve_straight();

    const Float to_beam = path_per_arc_ * beam_.arc;
    const Float tilt = 1.0F / (1.0F - start.slope * slope_);
    const Float zip_by_offset = path_per_arc_ * tilt;
    const Float zip_change = zip_by_offset * (start.offsets[0] + start.slope * to_beam);
    helix.cot_theta = (slope_ + start.slope) * tilt;
    helix.zip = hits_[0].z + slope_ * beam_.arc + zip_change;

    const Float cot_by_slope = square(zip_by_offset);
    const Float zip_by_slope = zip_by_offset * to_beam + zip_change * slope_ * tilt;
    const Float slope_variance = start.covariance[2] + scattering_[0];
    const Float zip_with_slope = zip_by_offset * start.covariance[1] + zip_by_slope * slope_variance;
    const Float zip_with_offset = zip_by_offset * start.covariance[0] + zip_by_slope * start.covariance[1];
    helix.cov_line = {square(cot_by_slope) * slope_variance, cot_by_slope * zip_with_slope,
                      zip_by_offset * zip_with_offset + zip_by_slope * zip_with_slope};
    return start.chi2;
  }

  FEDRECO_DEVICE Float fit_circle(Helix<Float>& helix) const {
    ByHit<Float> offsets{};
    ByHit<Float> variances{};
    for (int i = 0; i < fitted_hits; ++i) {
      offsets[i] = feet_[i].offset;
      variances[i] = hits_[i].variance_along(feet_[i].direction.left(), Float{});
    }
    const auto start = BrokenLine<Float>(arcs_, offsets, variances, kink_variances() * square(path_per_arc_), has_four_)
                           .solve_curved({0.5F * (arcs_[0] + arcs_[1]), 0.5F * (arcs_[1] + arcs_[2])});
    const Float curvature = circle_.curvature + start.curvature;
    helix.charge_over_pt = curvature / gev_per_cm_;

    // The fitted circle, from the middle of the first chord.
    const auto moved = [&](int i) { return hits_[i].xy + feet_[i].direction.left() * (start.offsets[i] - offsets[i]); };
    const Vec2<Float> chord = moved(1) - moved(0);
    const Vec2<Float> along = chord * (1.0F / lanes::sqrt(chord.norm2()));
    const Float bulge = 0.25F * circle_.curvature * chord.norm2();
    const Float sagitta = bulge / (1.0F + lanes::sqrt(1.0F - circle_.curvature * bulge));
    const Circle<Float> fitted{moved(0) + chord * splat<Float>(0.5F) + along.left() * sagitta, along, curvature};
    const Foot<Float> beam = fitted.foot_of({Float{}, Float{}});
    helix.direction = beam.direction;
    helix.tip = beam.offset;
    helix.cov_circle = circle_covariance(start);
    return start.chi2;
  }

  [[nodiscard]] FEDRECO_DEVICE std::array<Float, 6> circle_covariance(
      const typename BrokenLine<Float>::Start& start) const {
    // The derivatives of phi and tip at the beam by the offset, the direction and the curvature at the first hit.
    const Float cosine = circle_.direction.dot(beam_.direction);
    const Float back = circle_.direction.dot(circle_.start);
    const Vec2<Float> by_offset{square(circle_.curvature) * back, -cosine};
    const Vec2<Float> by_slope{cosine, back};
    const Vec2<Float> by_curvature = Vec2<Float>{back, back * back / (1.0F + cosine)} +
                                     by_offset * start.offset_by_curvature +
                                     by_slope * (start.slope_by_curvature + 0.5F * arcs_[0]);

    const Float slope_variance = start.covariance[2] + square(path_per_arc_) * scattering_[0];
    const Vec2<Float> with_offset = by_offset * start.covariance[0] + by_slope * start.covariance[1];
    const Vec2<Float> with_slope = by_offset * start.covariance[1] + by_slope * slope_variance;
    const Vec2<Float> with_curvature = by_curvature * start.curvature_variance;
    const Vec2<Float> with_phi = with_offset * by_offset.x + with_slope * by_slope.x + with_curvature * by_curvature.x;
    const Float tip_variance =
        with_offset.y * by_offset.y + with_slope.y * by_slope.y + with_curvature.y * by_curvature.y;
    const float per_gev = 1 / gev_per_cm_;
    return {with_phi.x,
            with_phi.y,
            with_curvature.x * per_gev,
            tip_variance,
            with_curvature.y * per_gev,
            start.curvature_variance * (per_gev * per_gev)};
  }

  const ByHit<FitHit<Float>>& hits_;
  Mask has_four_;
  float gev_per_cm_;
  Circle<Float> circle_;
  Foot<Float> beam_;
  ByHit<Foot<Float>> feet_;
  Float slope_;         ///< The change of z per arc length.
  Float path_per_arc_;  ///< The path length per arc length.
  // These are for the steps from each hit to the next.
  std::array<Float, 3> arcs_{};
  std::array<Float, 3> paths_{};
  std::array<Float, 3> scattering_{};  ///< The variance of the scattering angle.
};

template <class Float, class Mask>
FEDRECO_DEVICE Helix<Float> fit_helix(const ByHit<FitHit<Float>>& hits, Mask has_four, float gev_per_cm,
                                      const FitConfig& config) {
  return HelixFit<Float, Mask>(hits, has_four, gev_per_cm, config).result();
}

/// Returns false if the last segment turns one way relative to the first segment, and the other way relative to the
/// chord of the first three hits. Such hits say little about the charge, and CMSSW fits them backwards.
template <class Float>
FEDRECO_DEVICE auto turns_one_way(const ByHit<FitHit<Float>>& hits) {
  const Vec2<Float> last = hits[3].xy - hits[2].xy;
  return (hits[1].xy - hits[0].xy).cross(last) * (hits[2].xy - hits[0].xy).cross(last) >= 0.0F;
}

/// Applies the quality cuts. A helix with a number that is not finite fails them.
template <class Float, class Mask>
FEDRECO_DEVICE auto is_good(const Helix<Float>& helix, Mask has_four, const QualityConfig& cuts) {
  Float sum = helix.direction.x + helix.direction.y + helix.charge_over_pt + helix.cot_theta;
  for (const Float value : helix.cov_circle) sum += value;
  for (const Float value : helix.cov_line) sum += value;
  const Float pt = helix.pt();
  const Float k = lanes::min(pt, splat<Float>(cuts.chi2_max_pt));
  const std::array<float, 4>& c = cuts.chi2_coefficients;
  return lanes::abs(sum) < 1e30F && helix.cov_line[2] > 0.0F &&
         3.0F * helix.chi2_ndof < cuts.chi2_scale * (c[0] + k * (c[1] + k * (c[2] + k * c[3]))) &&
         lanes::abs(helix.zip) < cuts.max_zip &&
         lanes::abs(helix.tip) < (has_four ? splat<Float>(cuts.max_tip) : splat<Float>(cuts.triplet_max_tip)) &&
         pt > (has_four ? splat<Float>(cuts.min_pt) : splat<Float>(cuts.triplet_min_pt));
}

}  // namespace fedreco::tracking
