#pragma once

#include "core/workspace.hpp"
#include "tracking/collections.hpp"
#include "tracking/work_limit.hpp"

namespace fedreco::tracking {

struct LinkedNodes {
  Nodes nodes;
  DeviceView<const Link> links;               ///< Link::padding more follow them in memory.
  DeviceView<const std::int64_t> first_link;  ///< The first link of each middle node, then the number of links.

  [[nodiscard]] KOKKOS_FUNCTION IndexRange links_of_event(int event) const {
    const IndexRange own = nodes.of_event(event);
    return {static_cast<int>(first_link(own.begin)), static_cast<int>(first_link(own.end))};
  }
};

/// The hits of some consecutive events of a block.
struct HitsOfEvents {
  Hits block;
  DeviceView<const std::int64_t> offsets;  ///< A slice of the block's offsets.
  std::size_t count;

  [[nodiscard]] std::size_t events() const { return offsets.size() - 1; }
};

/// An event that goes over a work limit during the search gets no links.
LinkedNodes find_links(const ExecSpace& exec, const HitsOfEvents& hits, const DeviceSetup& setup, const Budget& budget,
                       Workspace& workspace);

/// Throws if a block has more links or candidates than its 32-bit indices allow.
std::size_t checked_count(std::int64_t count);

}  // namespace fedreco::tracking
