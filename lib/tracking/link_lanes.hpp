#pragma once

#include "tracking/nodes.hpp"

namespace fedreco::tracking {

/// One thread's memory. Each list has room for an event's nodes and their padding.
struct PartnerLists {
  static constexpr std::size_t count = 7;
  std::int32_t* outer;
  std::int32_t* inner;
  std::int32_t* inner_r;  ///< The bits of floats, relative to the middle node.
  std::int32_t* inner_z;
  std::int32_t* notes;  ///< Three lists long: a first node and a mask for each vector.
};

/// The lane schedule's search in one event. Stores as many links as fit, and adds all to the counts of their middle
/// nodes. It stops once the cost is over the event's limit.
Cost search_in_lanes(const Nodes& nodes, const Setup& setup, int event, const PartnerLists& lists,
                     std::span<Link> links, std::span<std::int32_t> counts);

}  // namespace fedreco::tracking
