#pragma once

#include "campaign/plan.hpp"
#include "io/file_list.hpp"

namespace fedreco::campaign {

/// Joins outputs of one configuration, in the given order, into the file that one job over all their inputs would have
/// made. Returns the number of events.
std::size_t merge_outputs(const io::Paths& outputs, const io::Destination& merged, int deflate_level, const Warn& warn);

}  // namespace fedreco::campaign
