#pragma once

// The second stage of the clustering shares the energy of each topological cluster among its seeds.

#include "calo/topology.hpp"

namespace fedreco::calo {

/// The cluster of one seed, with the sums from which clusters of several depths are joined.
struct alignas(16) Cluster {
  std::uint32_t seed;
  float seed_energy;
  float energy;
  std::int32_t hits;
  Point position;
  float depth;
  float time_weight;  ///< It is 0 if no hit has a time.
  float weighted_time;
  // The rest is for the HCAL.
  float eta;
  float phi;
  float eta_width;
  float phi_width;
  float weight;  ///< The sum of the logarithmic weights of all hits.
  Point mean_of_all;
};

/// Where the fractions of each seed's cluster go.
struct FractionRows {
  DeviceView<std::int32_t> cluster;
  DeviceView<std::int32_t> hit;
  DeviceView<float> fraction;
  DeviceView<const std::int64_t> offsets;
  DeviceView<const std::int32_t> first_rows;  ///< By seed, within its event.
  DeviceView<const std::int32_t> joined_in;  ///< By seed: its row in the output. It is empty if that is the seed's own.
};

/// Returns a cluster for each seed, by event and detid.
DeviceView<const Cluster> share_energy(const ExecSpace& exec, const Hits& hits, const Cells& cells,
                                       const Topology& topology, Workspace& workspace);

/// The fractions are far more than the hits, and few jobs keep them. So they are never stored on the way: this shares
/// the energy again.
void list_fractions(const ExecSpace& exec, const Hits& hits, const Cells& cells, const Topology& topology,
                    const FractionRows& rows, Workspace& workspace);

}  // namespace fedreco::calo
