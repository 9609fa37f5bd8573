#pragma once

// The first stage of the clustering finds the seeds and the topological clusters: the sets of hits that touch.

#include "calo/device_cells.hpp"
#include "calo/hits.hpp"
#include "core/algorithms/scan.hpp"

namespace fedreco::calo {

/// The hits of a topological cluster that are no seeds are shared out in tiles of this many.
inline constexpr int tile_hits = 8;

/// A hit of a topological cluster.
struct alignas(16) Member {
  std::int32_t place;
  std::int32_t row;  ///< Within its event.
  float energy;
  float time;
};

struct Seed {
  std::uint32_t detid;
  std::int32_t rank;  ///< Among the seeds of its event, by detid.
  /// Its close neighbours, as indices among the other hits of its topological cluster. The rest are negative. They are
  /// set only if that cluster has more seeds.
  std::array<std::int32_t, most_neighbours> neighbours;
};

/// A topological cluster that has a seed. Its members are its seeds and then its other hits, each by rising place. The
/// indices count within the event.
struct Topo {
  std::int32_t first_member;
  std::int32_t seeds;
  std::int32_t others;
  std::int32_t first_seed;
  std::int32_t first_tile;

  [[nodiscard]] constexpr int tiles() const { return (others + tile_hits - 1) / tile_hits; }
};

struct TopoCounts {
  std::int32_t topos = 0;
  std::int32_t seeds = 0;
  std::int32_t tiles = 0;

  constexpr void operator+=(const TopoCounts& more) {
    topos += more.topos;
    seeds += more.seeds;
    tiles += more.tiles;
  }
};

/// In the three lists, each event starts at the index of its first hit.
struct Topology {
  DeviceView<const Topo> topos;
  DeviceView<const Member> members;
  DeviceView<const Seed> seeds;
  Offsets<TopoCounts> counts;  ///< By event.
};

/// If a cell has several usable hits, only the first is taken.
Topology find_topology(const ExecSpace& exec, const Hits& hits, const Cells& cells, Workspace& workspace);

}  // namespace fedreco::calo
