#pragma once

#include "calo/share.hpp"

namespace fedreco::calo {

/// In each list, an event starts at the index of its first seed, and rows count within the event.
struct Joined {
  DeviceView<const Cluster> clusters;
  DeviceView<const std::int32_t> counts;     ///< By event.
  DeviceView<const std::int32_t> joined_in;  ///< By seed: the row of its joined cluster.
  DeviceView<const std::int32_t> order;      ///< The seeds, by that row.
};

/// Joins the HCAL's clusters that follow each other in depth.
Joined join_depths(const ExecSpace& exec, DeviceView<const Cluster> clusters, const Offsets<TopoCounts>& counts,
                   Workspace& workspace);

}  // namespace fedreco::calo
