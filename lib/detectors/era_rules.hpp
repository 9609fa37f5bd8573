#pragma once

// What changes with CMS's eras. A value that the user gave wins, and events of no era get the simulation's.

#include "detectors/job_config.hpp"
#include "detectors/tables.hpp"
#include "hcal/hb_minus.hpp"

namespace fedreco {

struct PixelChoices {
  pixel::GainForm gain_form;
  pixel::Clustering clustering;

  static PixelChoices of(const JobConfig& config, const Tables& tables);
};

/// Throws InputError if the user's gains are implausible in the form that these events get.
void check_pixel_gains(const JobConfig& config, const Tables& tables);

/// In ns.
int bunch_spacing(const Tables& tables);

struct HcalChoices {
  float chi2_switch;
  bool phase_as_in_simulation;
  hcal::HbMinus hb_minus;
  int sipm_shape;

  static HcalChoices of(const JobConfig& config, const Tables& tables);
};

/// The era and the choices for the job's steps, as a JSON object.
std::string describe_choices(const JobConfig& config, const Tables& tables);

}  // namespace fedreco
