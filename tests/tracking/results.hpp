#pragma once

// The tracking steps' inputs and results as plain rows.

#include <array>
#include <vector>

#include "core/runtime/backend.hpp"
#include "pixel/calibrated_digi.hpp"
#include "support/blocks.hpp"
#include "tracking/conditions.hpp"
#include "tracking/config.hpp"

namespace fedreco::tracking {

struct HitRow {
  std::uint16_t module = 0;
  float x = 0;
  float y = 0;
  float z = 0;
  float x_local = 0;
  float y_local = 0;
  float err_x = 0.001F;
  float err_y = 0.002F;
  std::int16_t size_x = -1;
  std::int16_t size_y = -1;
  std::int16_t iphi = 0;

  bool operator==(const HitRow&) const = default;
};

struct TrackRow {
  std::int8_t charge = 1;
  float pt = 1;
  float eta = 0;
  float phi = 0;
  float tip = 0;
  float zip = 0;
  float chi2_ndof = 0;
  std::uint8_t n_hits = 4;
  std::array<std::int32_t, 5> hits{};
  std::int32_t vertex = -1;
  std::array<float, 6> cov_circle{};
  std::array<float, 3> cov_line{};

  bool operator==(const TrackRow&) const = default;
};

struct VertexRow {
  float z;
  float err_z;
  float chi2;
  std::int32_t ndof;
  std::int32_t n_tracks;
  float sum_pt2;

  bool operator==(const VertexRow&) const = default;
};

struct Event {
  std::vector<HitRow> hits;
  std::vector<TrackRow> tracks;
  std::vector<VertexRow> vertices;
  int given_up = 0;

  bool operator==(const Event&) const = default;
};

struct Options {
  Tuning tuning{};
  Config config{};
  const Geometry* geometry = nullptr;  ///< Null means the built-in geometry.
  BeamSpot beam_spot{};
};

// Each function takes the events through the remaining steps as one block, and throws if any result is not finite.
std::vector<Event> from_raw(const std::vector<Fragments>& events, const Options& options);
std::vector<Event> from_digis(const std::vector<std::vector<pixel::CalibratedDigi>>& events, const Options& options);
std::vector<Event> from_hits(const std::vector<Event>& events, const Options& options);
std::vector<Event> from_tracks(const std::vector<Event>& events, const Options& options);

}  // namespace fedreco::tracking
