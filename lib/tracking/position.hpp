#pragma once

// From a cluster to a hit: CMSSW's generic position estimate, one axis at a time.

#include "pixel/sensor.hpp"
#include "tracking/batch.hpp"

namespace fedreco::tracking {

/// A cluster and its module, along one axis.
template <class Float>
struct Projection {
  IntOf<Float> first;
  IntOf<Float> last;
  Float first_charge;
  Float last_charge;
  Float shift;
  Float origin;  ///< The global origin, in the local frame.
  Float multi_error;
  Float single_error;
  Float big_error;
  Float rocs;  ///< The length of the sensor, in ROCs.
};

template <class Float>
struct Estimate {
  Float position;
  Float error;
  IntOf<Float> size;  ///< In eighths of a pixel, and negative at the sensor's edge.
};

/// Axis is pixel::Rows or pixel::Columns. `depth_ratio` is the sensor's thickness divided by the origin's local z.
template <class Axis, class Float>
FEDRECO_DEVICE inline __attribute__((always_inline)) Estimate<Float> estimate(const Projection<Float>& cluster,
                                                                              Float depth_ratio, float edge_error) {
  using Int = IntOf<Float>;
  const auto first_is_big = Axis::is_big(cluster.first);
  const Int big_ends = plus_one_if(first_is_big, plus_one_if(Axis::is_big(cluster.last), Int{}));
  const Int inner_begin = Axis::lower_edge(cluster.first + 1);
  const Int inner_end = Axis::lower_edge(cluster.last);
  const Float middle =
      cluster.shift + Axis::pitch * (0.5F * to_float(inner_begin + inner_end) - Axis::roc_half_pitches * cluster.rocs);

  // The length of the path in the two end pixels. In a cluster of two pixels, a track from the origin predicts it.
  const Float predicted = lanes::abs((cluster.origin - middle) * depth_ratio - 2.0F * cluster.shift);
  const Float typical = 0.5F * Axis::pitch * to_float(big_ends + 2);
  const Float in_ends = cluster.last == cluster.first + 1 && predicted <= Axis::pitch ? predicted : typical;
  const Float imbalance = (cluster.last_charge - cluster.first_charge) /
                          lanes::max(cluster.last_charge + cluster.first_charge, splat<Float>(1.0F));

  const auto at_edge = cluster.first == 0 || cluster.last + 1 == Axis::roc_pixels * to_int(cluster.rocs);
  const Float single_error = first_is_big ? cluster.big_error : cluster.single_error;
  const Float error = cluster.last > cluster.first ? cluster.multi_error : single_error;
  const Int size =
      lanes::min(8 * (inner_end - inner_begin + 2 + big_ends) - to_int(8.0F * lanes::abs(imbalance)), splat<Int>(1023));
  return {middle + 0.5F * imbalance * in_ends, at_edge ? splat<Float>(edge_error) : error, at_edge ? -size : size};
}

/// The azimuth from CMSSW's polynomial, in units of pi / 32768 and accurate to 2 units. Use only the lowest 16 bits.
template <class Float>
FEDRECO_DEVICE IntOf<Float> coarse_azimuth(Float x, Float y) {
  const Float u = (lanes::abs(x) - lanes::abs(y)) / lanes::max(lanes::abs(x) + lanes::abs(y), splat<Float>(1e-30F));
  const Float u2 = u * u;
  const IntOf<Float> from_diagonal = to_int(u * (-10422.178F + u2 * (3349.974F + u2 * (-1525.5896F + u2 * 406.6419F))));
  const IntOf<Float> upper = x < 0.0F ? 24576 - from_diagonal : 8192 + from_diagonal;
  return y < 0.0F ? -upper : upper;
}

}  // namespace fedreco::tracking
