#pragma once

#include "core/atomics.hpp"
#include "core/workspace.hpp"
#include "tracking/collections.hpp"
#include "tracking/nodes.hpp"

namespace fedreco::tracking {

/// Holds each event to its work limits. Threads pay before they work and stop once the event is over a limit. Where
/// they stop depends on their order, but whether the event ends over it does not.
struct Budget {
  std::span<Cost> spent;  ///< By event.
  std::span<const std::int64_t> hit_offsets;
  const Config* config;
  Atomics atomics;

  /// False if the event is now over the limit.
  [[nodiscard]] KOKKOS_FUNCTION bool pay_tests(int event, std::uint64_t count) const {
    return count == 0 || atomics.add(spent[event].tests, count) + count <= config->max_tests;
  }

  KOKKOS_FUNCTION void add_records(int event, std::uint64_t count) const {
    if (count > 0) atomics.add(spent[event].records, count);
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_exceeded(int event) const {
    const Cost now{load_relaxed(spent[event].tests), load_relaxed(spent[event].records)};
    return now.exceeds(Cost::limit_for(*config, hit_offsets[event + 1] - hit_offsets[event]));
  }
};

struct LinkedNodes {
  Nodes nodes;
  std::span<const Link> links;
  std::span<const std::int64_t> first_link;  ///< By middle node, then the number of links.

  [[nodiscard]] constexpr Stretch links_of_event(int event) const {
    const Stretch own = nodes.of_event(event);
    return {static_cast<int>(first_link[own.begin]), static_cast<int>(first_link[own.end])};
  }
};

/// An event that the search takes over its budget gets no links.
LinkedNodes find_links(const ExecSpace& exec, const Hits& hits, const Setup* setup, const Budget& budget,
                       Workspace& workspace);

/// Throws if a block has more links or candidates than its indices can number.
std::size_t checked_count(std::int64_t count);

}  // namespace fedreco::tracking
