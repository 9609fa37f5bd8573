#pragma once

#include "calo/device_cells.hpp"
#include "calo/hits.hpp"

namespace fedreco::calo {

constexpr const char* clusters_name(Calorimeter which) {
  return which == Calorimeter::ecal ? "ecal/clusters" : "hcal/clusters";
}
constexpr const char* fractions_name(Calorimeter which) {
  return which == Calorimeter::ecal ? "ecal/fractions" : "hcal/fractions";
}

struct ClusterRequest {
  bool joins_depths;  ///< Only the HCAL has depths.
  bool keeps_fractions;
};

/// Makes the particle-flow clusters of a calorimeter. Their collections are complete after the next wait.
void find_clusters(const ExecSpace& exec, const Hits& hits, const Cells& cells, ClusterRequest request,
                   Workspace& workspace);

}  // namespace fedreco::calo
