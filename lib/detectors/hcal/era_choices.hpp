#pragma once

#include "detectors/era_rules.hpp"
#include "hcal/config.hpp"
#include "hcal/electronics_map.hpp"
#include "hcal/hb_minus.hpp"

namespace fedreco::hcal {

struct EraChoices {
  float chi2_switch;
  bool phase_as_in_simulation;
  HbMinus hb_minus;
  int sipm_shape;
  bool sums_vme_channels;
  Windows windows;

  static EraChoices of(const JobConfig& config, const Tables& tables);
};

/// The map for these events: the user's, or for simulated events the built-in one of their detector.
ElectronicsMap map_for(const Tables& tables);

void add_era_choices(const JobConfig& config, const Tables& tables, nlohmann::ordered_json& json);

}  // namespace fedreco::hcal
