#pragma once

#include "tracking/work_limit.hpp"

namespace fedreco::tracking {

/// One thread's memory for the search. It is divided into lists of equal length.
struct SearchMemory {
  static constexpr std::size_t lists = 14;
  /// A batch takes no more middle nodes once their windows hold this many nodes.
  static constexpr int batch_nodes = 8192;
  /// The last middle node of a batch may add every node of the event, in twelve windows that are each padded to whole
  /// SIMD vectors.
  static constexpr std::size_t size_for(std::size_t nodes) {
    return lists * (batch_nodes + nodes + std::size_t{13} * Nodes::padding);
  }

  std::span<std::int32_t> values;
  std::size_t taken = 0;

  std::int32_t* take_list() { return &values[taken++ * (values.size() / lists)]; }
};

/// The lane schedule's search in one event. It stores as many links as fit, and adds every link to the count of its
/// middle node. Returns the event's cost, including `tests_before`, and stops once that cost is over a limit.
Cost search_in_lanes(const Nodes& nodes, const Setup& setup, int event, std::uint64_t tests_before, SearchMemory memory,
                     std::span<Link> links, const DeviceView<std::int32_t>& counts);

}  // namespace fedreco::tracking
