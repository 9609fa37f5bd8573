#pragma once

// The pixel step's results as plain rows, from the kernels and from a model that shares no code with them.

#include <array>
#include <vector>

#include "core/runtime/backend.hpp"
#include "pixel/calibrated_digi.hpp"
#include "pixel/conditions.hpp"
#include "support/blocks.hpp"

namespace fedreco::pixel {

using DigiRow = std::array<std::int64_t, 6>;     // module, row, col, adc, electrons, cluster
using ClusterRow = std::array<std::int64_t, 7>;  // module, size, charge, min_row, max_row, min_col, max_col
using ModuleRow = std::array<std::int64_t, 4>;   // module, first_cluster, n_clusters, n_duplicates
using ErrorRow = std::array<std::int64_t, 4>;    // fed, type, detid, word

struct EventResult {
  std::vector<DigiRow> digis;
  std::vector<ClusterRow> clusters;
  std::vector<ModuleRow> modules;
  std::vector<ErrorRow> errors;
};

void expect_same(const EventResult& found, const EventResult& expected);

struct Detector {
  Cabling cabling;
  Gains gains;
  Thresholds thresholds;
  bool morphing = false;

  static const Detector& builtin();
  static const Detector& builtin_phase0();
};

/// The events go through the kernels as one block.
std::vector<EventResult> reconstruct_events(const std::vector<Fragments>& events, const Detector& detector,
                                            const Tuning& tuning, bool check_crc = true);
std::vector<EventResult> cluster_events(const std::vector<std::vector<CalibratedDigi>>& events, Thresholds thresholds,
                                        const Tuning& tuning, bool morphing = false);

namespace model {
/// A flood fill.
EventResult cluster(const std::vector<CalibratedDigi>& digis, Thresholds thresholds, bool morphing = false,
                    bool is_phase0 = false);
/// The fragments' headers and trailers must be valid.
EventResult reconstruct(const Fragments& event, const Detector& detector);
}  // namespace model

}  // namespace fedreco::pixel
