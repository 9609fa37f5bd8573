#pragma once

#include "detectors/era_rules.hpp"
#include "ecal/config.hpp"

namespace fedreco::ecal {

/// Returns the bunch spacing in ns.
int bunch_spacing(const Tables& tables);

SpikeCuts spike_cuts(const JobConfig& config, const Tables& tables);
void add_era_choices(const JobConfig& config, const Tables& tables, nlohmann::ordered_json& json);

}  // namespace fedreco::ecal
