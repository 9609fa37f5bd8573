#pragma once

#include "pixel/cluster_teams.hpp"
#include "pixel/collect.hpp"

namespace fedreco::pixel {

/// Defined in lanes/cluster.hpp, which a GPU compiler must not see.
template <class Source>
void cluster_in_lanes(const ExecSpace& exec, const Source& source, Clustering clustering, const Staging& staging,
                      Workspace& workspace);

/// Clusters the digis of a source on the workspace's schedule, and makes the collections. The program's source is
/// RawSource. The tests have another, with which they choose each digi's charge.
template <class Source>
FoundClusters find_clusters(const ExecSpace& exec, const Source& source, Clustering clustering, Extras extras,
                            Workspace& workspace) {
  const Staging staging{
      take_zeroed<StagedModule>("fedreco::pixel::clear_modules", exec, source.events() * most_modules, workspace),
      workspace.take<StagedCluster>(source.slots() + Staging::spare_clusters),
      workspace.take<StagedDigi>(extras.digis ? source.slots() : 0),
      workspace.take<EdgeCharges>(extras.edges ? source.slots() + Staging::spare_clusters : 0)};
  if (source.segments() > 0) {
    if (workspace.schedule() == Schedule::teams) {
      cluster_in_teams(exec, source, clustering, staging, workspace);
    } else if constexpr (!on_gpu) {
      cluster_in_lanes(exec, source, clustering, staging, workspace);
    }
  }
  return collect(exec, staging, extras, workspace);
}

}  // namespace fedreco::pixel
