#pragma once

#include "detectors/era_rules.hpp"
#include "pixel/conditions.hpp"

namespace fedreco::pixel {

struct EraChoices {
  GainForm gain_form;
  Clustering clustering;

  static EraChoices of(const JobConfig& config, const Tables& tables);
};

/// The tables that the choices depend on.
std::vector<std::string> tables_of_choices();

void add_era_choices(const JobConfig& config, const Tables& tables, nlohmann::ordered_json& json);

/// Throws InputError if the user's gains are of the other detector, or implausible in the form that these events get.
void check_gains(const JobConfig& config, const Tables& tables);

/// Adds the table of gain forms to a file that lacks it.
void migrate_gain_forms(io::Conditions& conditions);

}  // namespace fedreco::pixel
