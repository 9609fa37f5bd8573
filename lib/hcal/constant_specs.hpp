#pragma once

// The HCAL's tables of constants. A new table needs a name in `Constant` and an entry in `constant_specs`. Its flag,
// help, reader, storage and place in hcal::Conditions follow from the entry.

#include <algorithm>
#include <array>
#include <string_view>

#include "core/table.hpp"

namespace fedreco::hcal {

inline constexpr int capid_count = 4;

enum class Constant : std::uint8_t {
  // A row of these four tables has a value for each capid, and then the unit: 1 for ADC counts or 0 for fC.
  pedestals,
  widths,
  effective_pedestals,
  effective_widths,

  gains,  ///< A value for each capid, in GeV/fC.
  response_corrections,
  qie,  ///< 16 offsets and 16 slopes, each by capid and range.
  qie_types,
  quality,
  sipm,        ///< The type, the fC per photoelectron, the dark current, a spare value, and the noise correlation.
  thresholds,  ///< For clusters and towers: the least energy of a hit, and that of a seed.
};

struct ConstantSpec {
  Constant constant;
  std::string_view table_name;
  std::string_view flag;     ///< The flag of `fedreco conditions` that gives the table.
  std::string_view meaning;  ///< For the help and for messages.
  std::size_t width = 1;     ///< The number of values per row.
  Limits valid;              ///< A job refuses a stored table that has a value outside these limits.
  /// A reader refuses a value outside these limits, which leave room for dead channels. Charges are in fC here, and
  /// widths are variances, as in the files.
  Limits plausible = valid;
  /// A reader refuses a large table if the last value of most rows is outside these limits.
  Limits usual{valid.least, valid.most, true};
  bool is_of_sipms = false;     ///< Only cells with SiPMs use the table.
  bool is_cms_default = false;  ///< The built-in values are right for recorded data, so they are no stand-ins.

  [[nodiscard]] bool has_unit() const { return constant <= Constant::effective_widths; }
};

inline std::span<const ConstantSpec> constant_specs() {
  using enum Constant;
  // clang-format off
  static const auto specs = std::to_array<ConstantSpec>({
      // Real tables have dead channels with pedestals just under 0.
      {.constant = pedestals, .table_name = "hcal/pedestals", .flag = "--hcal-pedestals",
       .meaning = "pedestals", .width = capid_count + 1,
       .valid = {-1e6, 1e6}, .plausible = {-1, 5000}, .usual = {0.5, 5000}},
      {.constant = widths, .table_name = "hcal/widths", .flag = "--hcal-widths",
       .meaning = "pedestal widths", .width = capid_count + 1, .valid = {0, 1e6}},
      {.constant = effective_pedestals, .table_name = "hcal/effective_pedestals", .flag = "--hcal-effective-pedestals",
       .meaning = "effective pedestals", .width = capid_count + 1,
       .valid = {-1e6, 1e6}, .plausible = {-1, 5000}, .usual = {0.5, 5000}, .is_of_sipms = true},
      {.constant = effective_widths, .table_name = "hcal/effective_widths", .flag = "--hcal-effective-widths",
       .meaning = "effective pedestal widths", .width = capid_count + 1, .valid = {0, 1e6}, .is_of_sipms = true},
      {.constant = gains, .table_name = "hcal/gains", .flag = "--hcal-gains",
       .meaning = "gains", .width = capid_count, .valid = {-1e4, 1e4}, .plausible = {0, 10}, .usual = {1e-5, 1.5}},
      {.constant = response_corrections, .table_name = "hcal/response_corrections", .flag = "--hcal-respcorrs",
       .meaning = "response corrections", .valid = {-1e4, 1e4}, .plausible = {0, 50}, .usual = {0.1, 10}},
      {.constant = qie, .table_name = "hcal/qie", .flag = "--hcal-qie",
       .meaning = "QIE offsets and slopes", .width = 32,
       .valid = {-1e7, 1e7}, .plausible = {-1e4, 1e4}, .usual = {0.01, 2}},
      // Without this table, the flavour of a channel's data tells its type of chip.
      {.constant = qie_types, .table_name = "hcal/qie_types", .flag = "--hcal-qie-types",
       .meaning = "QIE types", .valid = {.least = 0, .most = 2, .is_whole = true}, .is_cms_default = true},
      {.constant = quality, .table_name = "hcal/quality", .flag = "--hcal-quality",
       .meaning = "channel quality", .valid = {.least = 0, .most = 0xFFFFFFFF, .is_whole = true}},
      {.constant = sipm, .table_name = "hcal/sipm", .flag = "--hcal-sipm",
       .meaning = "SiPM parameters", .width = 5, .valid = {-1e9, 1e9}, .plausible = {0, 1e4}, .is_of_sipms = true},
      {.constant = thresholds, .table_name = "hcal/thresholds", .flag = "--hcal-thresholds",
       .meaning = "thresholds for clusters and towers", .width = 2,
       .valid = {0, 1e6}, .plausible = {0, 1000}, .usual = {0, 20}, .is_cms_default = true},
  });
  // clang-format on
  return specs;
}

inline const ConstantSpec& spec_of(Constant constant) {
  return *std::ranges::find(constant_specs(), constant, &ConstantSpec::constant);
}

}  // namespace fedreco::hcal
