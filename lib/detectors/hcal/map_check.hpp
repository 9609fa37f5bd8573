#pragma once

#include "detectors/tables.hpp"

namespace fedreco::hcal {

/// Throws InputError if the user's electronics map is for other crates than those that sent the events.
void check_map(const Tables& tables, const Readout& readout);

}  // namespace fedreco::hcal
