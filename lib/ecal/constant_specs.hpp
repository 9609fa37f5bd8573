#pragma once

// The ECAL's tables of constants. A new table needs a name in `Constant` and an entry in `constant_specs`. Its flag,
// help, reader, storage and place in ecal::Conditions follow from the entry.

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "core/table.hpp"
#include "ecal/default_constants.hpp"

namespace fedreco::ecal {

enum class Constant : std::uint8_t {
  pedestals,  ///< The mean and the rms for each gain.
  gain_ratios,
  templates,
  covariances,   ///< The covariance matrix of the template, row by row.
  correlations,  ///< The correlation of the noise, by gain and lag.
  adc_to_gev,
  intercalib,
  status,
  time_calib,
  time_offset,
  time_bias,  ///< The amplitude and the shift of each point. The last point is repeated to fill the row.
  sample_mask,
  laser,
  linear,
  laser_reference,
  laser_alpha,
  bunch_spacing,
  thresholds,  ///< For the clusters.
};

struct ConstantSpec {
  Constant constant;
  std::string_view table_name;
  std::string_view flag;        ///< The flag of `fedreco conditions` that gives the table.
  std::string_view meaning;     ///< For the help and for messages.
  int width = 1;                ///< The number of values per row.
  bool by_crystal = true;       ///< If false, the table has only one row for the barrel and one for the endcaps.
  Limits valid;                 ///< A job refuses a stored table that has a value outside these limits.
  Limits plausible = valid;     ///< A reader refuses a value outside these limits, which leave room for dead channels.
  Limits usual = plausible;     ///< A reader refuses a large table if most of its crystals are outside these limits.
  std::size_t usual_place = 0;  ///< Which value of a row is compared with `usual`.
  BuiltinRows builtin;
  bool is_cms_default = false;  ///< CMSSW uses the built-in values for recorded data, so they are no stand-ins.

  [[nodiscard]] bool has_times() const { return constant == Constant::laser || constant == Constant::linear; }
};

inline const std::vector<ConstantSpec>& constant_specs() {
  using enum Constant;
  // clang-format off
  static const std::vector<ConstantSpec> specs{
      {.constant = pedestals, .table_name = "ecal/pedestals", .flag = "--ecal-pedestals",
       .meaning = "pedestal means and widths", .width = 2 * gain_count,
       .valid = {0, 4096}, .plausible = {0, 4095}, .usual = {50, 1000},
       .builtin = {{200, 1.10, 200, 0.90, 200, 0.62}, {200, 2.50, 200, 2.00, 200, 1.40}}},
      {.constant = gain_ratios, .table_name = "ecal/gain_ratios", .flag = "--ecal-gain-ratios",
       .meaning = "gain ratios", .width = 2,
       .valid = {0, 100}, .plausible = {0, 20}, .usual = {3, 12}, .usual_place = 1, .builtin = {{2, 6}, {2, 6}}},
      {.constant = templates, .table_name = "ecal/templates", .flag = "--ecal-templates",
       .meaning = "pulse templates", .width = template_length,
       .valid = {-10, 10}, .plausible = {-2, 5}, .usual = {0.5, 1.5}, .usual_place = 2,
       .builtin = default_templates(), .is_cms_default = true},
      {.constant = covariances, .table_name = "ecal/covariances", .flag = "--ecal-covariances",
       .meaning = "pulse covariances", .width = template_length * template_length,
       .valid = {-10, 10}, .plausible = {-1, 1}, .usual = {0, 0.01},
       .builtin = default_covariances(), .is_cms_default = true},
      {.constant = correlations, .table_name = "ecal/correlations", .flag = "--ecal-correlations",
       .meaning = "noise correlations", .width = gain_count * sample_count, .by_crystal = false,
       .valid = {-1, 1}, .builtin = default_correlations(), .is_cms_default = true},
      {.constant = adc_to_gev, .table_name = "ecal/adc_to_gev", .flag = "--ecal-adc-to-gev",
       .meaning = "GeV per ADC count", .by_crystal = false,
       .valid = {0, 100}, .plausible = {0.001, 1}, .builtin = {{0.035}, {0.060}}},
      {.constant = intercalib, .table_name = "ecal/intercalib", .flag = "--ecal-intercalib",
       .meaning = "intercalibration constants",
       .valid = {-1e4, 1e4}, .plausible = {0, 50}, .usual = {0.1, 10}, .builtin = {{1}, {1}}},
      {.constant = status, .table_name = "ecal/status", .flag = "--ecal-status",
       .meaning = "channel status",
       .valid = {.least = 0, .most = 0xFFFF, .is_whole = true}, .builtin = {{0}, {0}}},
      {.constant = time_calib, .table_name = "ecal/time_calib", .flag = "--ecal-time-calib",
       .meaning = "time calibration",
       .valid = {-1e4, 1e4}, .plausible = {-100, 100}, .usual = {-25, 25}, .builtin = {{0}, {0}}},
      {.constant = time_offset, .table_name = "ecal/time_offset", .flag = "--ecal-time-offset",
       .meaning = "time offsets", .by_crystal = false,
       .valid = {-1e4, 1e4}, .plausible = {-100, 100}, .usual = {-25, 25},
       .builtin = {{0}, {0}}, .is_cms_default = true},
      {.constant = time_bias, .table_name = "ecal/time_bias", .flag = "--ecal-time-bias",
       .meaning = "time bias by amplitude", .width = 2 * time_bias_points, .by_crystal = false,
       .valid = {-1e6, 1e6}, .builtin = default_time_bias(), .is_cms_default = true},
      {.constant = sample_mask, .table_name = "ecal/sample_mask", .flag = "--ecal-sample-mask",
       .meaning = "samples used for timing", .by_crystal = false,
       .valid = {.least = 0, .most = 1023, .is_whole = true}, .builtin = {{1023}, {1023}}, .is_cms_default = true},
      {.constant = laser, .table_name = "ecal/laser", .flag = "--ecal-laser",
       .meaning = "laser responses", .width = laser_points,
       .valid = {-1e3, 1e3}, .plausible = {0, 20}, .usual = {0.01, 10}, .builtin = {{1, 1, 1}, {1, 1, 1}}},
      {.constant = linear, .table_name = "ecal/linear", .flag = "--ecal-linear",
       .meaning = "linear laser corrections", .width = laser_points,
       .valid = {-1e3, 1e3}, .plausible = {0, 20}, .usual = {0.01, 10},
       .builtin = {{1, 1, 1}, {1, 1, 1}}, .is_cms_default = true},
      {.constant = laser_reference, .table_name = "ecal/laser_reference", .flag = "--ecal-laser-reference",
       .meaning = "laser reference responses",
       .valid = {-1e3, 1e3}, .plausible = {0, 20}, .usual = {0.01, 10}, .builtin = {{1}, {1}}},
      {.constant = laser_alpha, .table_name = "ecal/laser_alpha", .flag = "--ecal-laser-alpha",
       .meaning = "laser exponents",
       .valid = {-10, 10}, .plausible = {0, 5}, .usual = {0.3, 3}, .builtin = {{1.55}, {1.55}}},
      {.constant = bunch_spacing, .table_name = "ecal/bunch_spacing", .flag = "--bunch-spacing",
       .meaning = "bunch spacing", .by_crystal = false,
       .valid = {.least = 25, .most = 100'000, .is_whole = true}, .builtin = {{25}, {25}}, .is_cms_default = true},
      {.constant = thresholds, .table_name = "ecal/thresholds", .flag = "--ecal-thresholds",
       .meaning = "thresholds for clusters",
       .valid = {0, 1e6}, .plausible = {0, 1000}, .usual = {0, 20}, .builtin = {{0}, {0}}, .is_cms_default = true},
  };
  // clang-format on
  return specs;
}

inline const ConstantSpec& spec_of(Constant constant) {
  const std::vector<ConstantSpec>& specs = constant_specs();
  return specs.at(std::ranges::find(specs, constant, &ConstantSpec::constant) - specs.begin());
}

}  // namespace fedreco::ecal
