#pragma once

#include <cstdint>

#include "core/collection.hpp"

namespace fedreco::tracking {

inline constexpr int most_track_hits = 5;
inline constexpr std::int32_t no_row = -1;

/// One for each cluster, in their order. x, y and z are relative to the beam spot, as are tracks and vertices.
struct Hits : Collection {
  static constexpr const char* name = "pixel/hits";
  std::span<std::uint16_t> module = column<std::uint16_t>("module");
  std::span<float> x = column<float>("x", "cm");
  std::span<float> y = column<float>("y", "cm");
  std::span<float> z = column<float>("z", "cm");
  std::span<float> x_local = column<float>("x_local", "cm");
  std::span<float> y_local = column<float>("y_local", "cm");
  std::span<float> err_x = column<float>("err_x", "cm");
  std::span<float> err_y = column<float>("err_y", "cm");
  std::span<std::int16_t> size_x = column<std::int16_t>("size_x", "pixels/8");
  std::span<std::int16_t> size_y = column<std::int16_t>("size_y", "pixels/8");
  std::span<std::int16_t> iphi = column<std::int16_t>("iphi", "pi/32768");
};

/// The good tracks, by the layer and azimuth bin of their second hit.
struct Tracks : Collection {
  static constexpr const char* name = "pixel/tracks";
  std::span<std::int8_t> charge = column<std::int8_t>("charge", "e");
  std::span<float> pt = column<float>("pt", "GeV");
  std::span<float> eta = column<float>("eta");
  std::span<float> phi = column<float>("phi", "rad");
  std::span<float> tip = column<float>("tip", "cm");
  std::span<float> zip = column<float>("zip", "cm");
  std::span<float> chi2_ndof = column<float>("chi2_ndof");
  std::span<std::uint8_t> n_hits = column<std::uint8_t>("n_hits");
  std::span<std::int32_t> hits = column<std::int32_t>("hits", "", most_track_hits);
  std::span<std::int32_t> vertex = column<std::int32_t>("vertex");
  // Upper triangles, row by row: of (phi, tip, charge / pt), and of (cot theta, zip).
  std::span<float> cov_circle = column<float>("cov_circle", "rad, cm, 1/GeV", 6);
  std::span<float> cov_line = column<float>("cov_line", "1, cm", 3);

  [[nodiscard]] constexpr float zip_variance(std::size_t row) const { return cov_line[3 * row + 2]; }
};

/// By falling sum_pt2.
struct Vertices : Collection {
  static constexpr const char* name = "pixel/vertices";
  std::span<float> z = column<float>("z", "cm");
  std::span<float> err_z = column<float>("err_z", "cm");
  std::span<float> chi2 = column<float>("chi2");
  std::span<std::int32_t> ndof = column<std::int32_t>("ndof");
  std::span<std::int32_t> n_tracks = column<std::int32_t>("n_tracks");
  std::span<float> sum_pt2 = column<float>("sum_pt2", "GeV^2");
};

/// For each event: 0, or the step that passed a work limit. It is also the word of the error record.
using GivenUp = std::span<const std::uint8_t>;
inline constexpr std::uint8_t given_up_in_tracks = 1;
inline constexpr std::uint8_t given_up_in_vertices = 2;

}  // namespace fedreco::tracking
