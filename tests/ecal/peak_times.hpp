#pragma once

#include "core/runtime/backend.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// Runs the timing kernel alone, with the default configuration. A hit keeps only eight bits of the time's error.
std::vector<PeakTime> peak_times(const std::vector<Digi>& digis, const Conditions& conditions, const Tuning& tuning);

}  // namespace fedreco::ecal
