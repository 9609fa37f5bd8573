#pragma once

#include <cstdint>

#include "core/collection.hpp"
#include "tracking/constants.hpp"

namespace fedreco::tracking {

/// One hit per cluster, in the order of the clusters. Hits, tracks and vertices are relative to the beam spot.
struct Hits : Collection {
  static constexpr const char* name = "pixel/hits";
  DeviceView<std::uint16_t> module = column<std::uint16_t>("module");
  DeviceView<float> x = column<float>("x", "cm");
  DeviceView<float> y = column<float>("y", "cm");
  DeviceView<float> z = column<float>("z", "cm");
  DeviceView<float> x_local = column<float>("x_local", "cm");
  DeviceView<float> y_local = column<float>("y_local", "cm");
  DeviceView<float> err_x = column<float>("err_x", "cm");
  DeviceView<float> err_y = column<float>("err_y", "cm");
  DeviceView<std::int16_t> size_x = column<std::int16_t>("size_x", "pixels/8");
  DeviceView<std::int16_t> size_y = column<std::int16_t>("size_y", "pixels/8");
  DeviceView<std::int16_t> iphi = column<std::int16_t>("iphi", "pi/32768");
};

/// The good tracks, ordered by the layer and azimuth bin of their second hit.
struct Tracks : Collection {
  static constexpr const char* name = "pixel/tracks";
  DeviceView<std::int8_t> charge = column<std::int8_t>("charge", "e");
  DeviceView<float> pt = column<float>("pt", "GeV");
  DeviceView<float> eta = column<float>("eta");
  DeviceView<float> phi = column<float>("phi", "rad");
  DeviceView<float> tip = column<float>("tip", "cm");
  DeviceView<float> zip = column<float>("zip", "cm");
  DeviceView<float> chi2_ndof = column<float>("chi2_ndof");
  DeviceView<std::uint8_t> n_hits = column<std::uint8_t>("n_hits");
  DeviceRows<std::int32_t, most_track_hits> hits = wide_column<std::int32_t, most_track_hits>("hits");
  DeviceView<std::int32_t> vertex = column<std::int32_t>("vertex");
  // The upper triangles, row by row, of the covariances of (phi, tip, charge / pt) and of (cot theta, zip).
  DeviceRows<float, 6> cov_circle = wide_column<float, 6>("cov_circle", "rad, cm, 1/GeV");
  DeviceRows<float, 3> cov_line = wide_column<float, 3>("cov_line", "1, cm");

  [[nodiscard]] KOKKOS_FUNCTION float zip_variance(std::size_t row) const { return cov_line(row, 2); }
};

/// An event's vertices are ordered by decreasing sum_pt2.
struct Vertices : Collection {
  static constexpr const char* name = "pixel/vertices";
  DeviceView<float> z = column<float>("z", "cm");
  DeviceView<float> err_z = column<float>("err_z", "cm");
  DeviceView<float> chi2 = column<float>("chi2");
  DeviceView<std::int32_t> ndof = column<std::int32_t>("ndof");
  DeviceView<std::int32_t> n_tracks = column<std::int32_t>("n_tracks");
  DeviceView<float> sum_pt2 = column<float>("sum_pt2", "GeV^2");
};

/// For each event: 0, given_up_in_tracks or given_up_in_vertices.
using GivenUp = DeviceView<const std::uint8_t>;

}  // namespace fedreco::tracking
