#pragma once

// Clusters to hits, tracks and vertices. Each function adds its collection to the workspace.

#include "core/workspace.hpp"
#include "pixel/collections.hpp"
#include "tracking/collections.hpp"
#include "tracking/setup.hpp"

namespace fedreco::tracking {

struct FoundTracks {
  Tracks tracks;
  GivenUp given_up;
};

// `setup` is in device memory.

/// The clusters must have their edges.
Hits make_hits(const ExecSpace& exec, const pixel::FoundClusters& clusters, const Setup* setup, Workspace& workspace);

/// An event's hits must be in the order of their modules. Leaves each track without a vertex.
FoundTracks find_tracks(const ExecSpace& exec, const Hits& hits, const Setup* setup, Workspace& workspace);

/// Fills the tracks' `vertex`. The result includes the events that were given up before.
GivenUp find_vertices(const ExecSpace& exec, const FoundTracks& found, const Setup* setup, Workspace& workspace);

}  // namespace fedreco::tracking
