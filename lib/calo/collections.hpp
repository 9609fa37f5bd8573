#pragma once

#include "core/workspace.hpp"

namespace fedreco::calo {

/// The clusters of an event are in the order of their seeds' detids.
struct Clusters : Collection {
  DeviceView<std::uint32_t> seed = column<std::uint32_t>("seed");
  DeviceView<float> energy = column<float>("energy", "GeV");
  DeviceView<float> et = column<float>("et", "GeV");
  DeviceView<float> eta = column<float>("eta");
  DeviceView<float> phi = column<float>("phi", "rad");
  DeviceView<float> x = column<float>("x", "cm");
  DeviceView<float> y = column<float>("y", "cm");
  DeviceView<float> z = column<float>("z", "cm");
  DeviceView<float> time = column<float>("time", "ns");
  DeviceView<std::uint32_t> n_hits = column<std::uint32_t>("n_hits");
};

struct HcalClusters : Collection {
  Clusters clusters{{builder, offsets}};
  DeviceView<float> depth = column<float>("depth");
};

/// The share of a hit's energy that a cluster has. Both are rows within their event. The order is that of the clusters.
struct Fractions : Collection {
  DeviceView<std::int32_t> cluster = column<std::int32_t>("cluster");
  DeviceView<std::int32_t> hit = column<std::int32_t>("hit");
  DeviceView<float> fraction = column<float>("fraction");
};

/// The towers that have energy, by ieta and iphi.
struct Towers : Collection {
  static constexpr const char* name = "calo/towers";
  DeviceView<std::int16_t> ieta = column<std::int16_t>("ieta");
  DeviceView<std::int16_t> iphi = column<std::int16_t>("iphi");
  DeviceView<float> eta = column<float>("eta");
  DeviceView<float> phi = column<float>("phi", "rad");
  DeviceView<float> em = column<float>("em", "GeV");
  DeviceView<float> had = column<float>("had", "GeV");
  DeviceView<float> et = column<float>("et", "GeV");
};

/// One row for each event.
struct Sums : Collection {
  static constexpr const char* name = "calo/sums";
  DeviceView<float> met_x = column<float>("met_x", "GeV");
  DeviceView<float> met_y = column<float>("met_y", "GeV");
  DeviceView<float> sum_et = column<float>("sum_et", "GeV");
};

struct CopyOffsets {
  DeviceView<const std::int64_t> from;
  DeviceView<std::int64_t> to;

  KOKKOS_FUNCTION void operator()(int i) const { to(i) = from(i); }
};

/// Gives a collection its offsets from a scan over the events.
inline void copy_offsets(const ExecSpace& exec, DeviceView<const std::int64_t> starts, const Collection& collection) {
  launch("fedreco::calo::copy_offsets", range(exec, starts.size()), CopyOffsets{starts, collection.offsets});
}

}  // namespace fedreco::calo
