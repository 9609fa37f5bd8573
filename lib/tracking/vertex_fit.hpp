#pragma once

// Fits one or two vertices to a cluster of tracks. One thread does this, and it sums in the order of z.

#include <span>

#include "tracking/batch.hpp"
#include "tracking/config.hpp"
#include "tracking/constants.hpp"

namespace fedreco::tracking {

/// An event's tracks are sorted by z, and refer to each other by their indices in that order.
struct VertexTrack {
  enum class Side : std::uint8_t { low, high, dropped };
  float z = 0;
  float variance = 0;
  float pt2 = 0;
  std::int32_t first_near = 0;  ///< The tracks from this one up to `end_near` are within max_distance.
  std::int32_t end_near = 0;
  std::int32_t density = 0;
  std::int32_t parent = 0;
  std::int32_t root = 0;
  std::int32_t first_member = 0;  ///< At a root, the first and last track of the root's cluster.
  std::int32_t last_member = 0;
  std::int32_t leader = no_row;  ///< The first track of this track's vertex. The vertex is stored at that index.
  Side side = Side::low;
};

struct Vertex {
  float z = 0;
  float weight = 0;
  float chi2 = 0;
  float sum_pt2 = 0;
  std::int32_t tracks = 0;
  std::int32_t leader = no_row;
};

class TrackCluster {
 public:
  FEDRECO_DEVICE TrackCluster(std::span<VertexTrack> tracks, int root, const VertexConfig& config)
      : tracks_(tracks), root_(root), config_(config) {}

  /// Calls `visit(vertex)` for each vertex that has a track, and sets the tracks' `leader`.
  template <class Visit>
  FEDRECO_DEVICE void make_vertices(Visit visit) const {
    const Vertex whole = fit(Side::low, config_.first_fit_chi2);
    const int ndof = whole.tracks - 1;
    if (ndof >= config_.split_min_ndof && whole.chi2 >= config_.split_chi2_ndof * static_cast<float>(ndof)) {
      split(whole.z);
    }
    for (int half = 0; half < 2; ++half) {
      const Side side = half == 0 ? Side::low : Side::high;
      const Vertex vertex = fit(side, config_.final_fit_chi2);
      if (vertex.tracks == 0) continue;
      for_each_member([&](VertexTrack& track, int) {
        if (track.side == side) track.leader = vertex.leader;
      });
      visit(vertex);
    }
  }

 private:
  using Side = VertexTrack::Side;

  struct Mean {
    float z;
    float weight;  ///< Zero without tracks.
  };

  template <class Visit>
  FEDRECO_DEVICE void for_each_member(Visit visit) const {
    for (int i = tracks_[root_].first_member; i <= tracks_[root_].last_member; ++i) {
      if (tracks_[i].root == root_ && tracks_[i].side != Side::dropped) visit(tracks_[i], i);
    }
  }

  [[nodiscard]] FEDRECO_DEVICE Mean mean_of(Side side) const {
    const float origin = tracks_[root_].z;
    float sum = 0;
    float weight = 0;
    for_each_member([&](const VertexTrack& track, int) {
      if (track.side != side) return;
      sum += (track.z - origin) / track.variance;
      weight += 1 / track.variance;
    });
    return {weight > 0 ? origin + sum / weight : origin, weight};
  }

  /// Drops the outliers from all later fits, but leaves them in this fit's mean, as CMSSW does.
  [[nodiscard]] FEDRECO_DEVICE Vertex fit(Side side, float max_chi2) const {
    const Mean mean = mean_of(side);
    Vertex vertex{mean.z, mean.weight};
    for_each_member([&](VertexTrack& track, int place) {
      if (track.side != side) return;
      const float chi2 = square(track.z - mean.z) / track.variance;
      if (chi2 > max_chi2) {
        track.side = Side::dropped;
        return;
      }
      vertex.chi2 += chi2;
      vertex.sum_pt2 += track.pt2;
      if (vertex.tracks++ == 0) vertex.leader = place;
    });
    // Tracks that agree exactly say nothing about the scale of their errors.
    if (vertex.tracks > 1 && vertex.chi2 > 0) vertex.weight *= static_cast<float>(vertex.tracks - 1) / vertex.chi2;
    return vertex;
  }

  /// Returns whether a track changed its side.
  template <class IsLow>
  [[nodiscard]] FEDRECO_DEVICE bool divide(IsLow is_low) const {
    bool moved = false;
    for_each_member([&](VertexTrack& track, int) {
      const Side side = is_low(track.z) ? Side::low : Side::high;
      if (side != track.side) moved = true;
      track.side = side;
    });
    return moved;
  }

  FEDRECO_DEVICE void split(float at) const {
    bool moved = divide([&](float z) { return z < at; });
    Mean low{};
    Mean high{};
    for (int round = 0; moved && round < config_.split_iterations; ++round) {
      low = mean_of(Side::low);
      high = mean_of(Side::high);
      moved = divide([&](float z) { return lanes::abs(z - low.z) < lanes::abs(z - high.z); });
    }
    const bool apart = low.weight > 0 && high.weight > 0 &&
                       square(low.z - high.z) >= config_.split_separation_chi2 * (1 / low.weight + 1 / high.weight);
    if (!apart) for_each_member([](VertexTrack& track, int) { track.side = Side::low; });
  }

  std::span<VertexTrack> tracks_;
  int root_;
  const VertexConfig& config_;
};

}  // namespace fedreco::tracking
