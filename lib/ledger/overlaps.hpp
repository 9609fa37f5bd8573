#pragma once

#include "ledger/status.hpp"

namespace fedreco {

/// Removes each output that holds the same events as another, such as a merged file next to its sources, and returns
/// the reason for each. The output that belongs to a campaign is kept, or else the one with fewer inputs.
std::vector<std::string> exclude_overlaps(std::vector<OutputStatus>& outputs);

}  // namespace fedreco
