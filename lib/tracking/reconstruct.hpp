#pragma once

// The steps from clusters to hits, tracks and vertices. Each function adds its collection to the workspace.

#include "core/workspace.hpp"
#include "pixel/collections.hpp"
#include "tracking/collections.hpp"
#include "tracking/device_setup.hpp"

namespace fedreco::tracking {

struct FoundTracks {
  Tracks tracks;
  GivenUp given_up;
};

/// A beam spot, and the event of a block from which it holds.
struct BeamSpotChange {
  std::uint32_t first_event;
  BeamSpot beam_spot;
};

/// The beam spot of a block's first event, and those that follow it, in order.
struct BeamSpots {
  BeamSpot first;
  std::vector<BeamSpotChange> later{};
};

/// The clusters must have their edge charges.
Hits make_hits(const ExecSpace& exec, const pixel::FoundClusters& clusters, const DeviceSetup& setup,
               const BeamSpots& beam_spots, Workspace& workspace);

/// An event's hits must be in the order of their modules. Each track's `vertex` is left as no_row.
FoundTracks find_tracks(const ExecSpace& exec, const Hits& hits, const DeviceSetup& setup, Workspace& workspace);

/// Also fills the tracks' `vertex`. The result includes the events that find_tracks gave up.
GivenUp find_vertices(const ExecSpace& exec, const FoundTracks& found, const DeviceSetup& setup, Workspace& workspace);

}  // namespace fedreco::tracking
