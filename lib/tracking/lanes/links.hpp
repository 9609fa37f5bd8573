#pragma once

#include "tracking/nodes.hpp"

namespace fedreco::tracking {

/// One thread's memory for the search: lists of one length.
struct SearchMemory {
  static constexpr std::size_t lists = 14;
  static constexpr int usual_tests = 8192;  ///< Once the windows at hand hold this many nodes, no further middle joins.
  /// The last to join may meet every node, in twelve windows that each end in a part of a vector.
  static constexpr std::size_t size_for(std::size_t nodes) {
    return lists * (usual_tests + nodes + std::size_t{13} * Nodes::padding);
  }

  std::span<std::int32_t> values;
  std::size_t taken = 0;

  std::int32_t* take_list() { return &values[taken++ * (values.size() / lists)]; }
};

/// The lane schedule's search in one event. Stores as many links as fit, and adds all to the counts of their middle
/// nodes. It stops once the cost is over the event's limit.
Cost search_in_lanes(const Nodes& nodes, const Setup& setup, int event, SearchMemory memory, std::span<Link> links,
                     std::span<std::int32_t> counts);

}  // namespace fedreco::tracking
