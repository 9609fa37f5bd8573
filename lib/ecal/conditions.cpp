#include "ecal/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"
#include "ecal/default_constants.hpp"
#include "fit/correlation.hpp"

namespace fedreco::ecal {
namespace {

using enum Constant;

constexpr auto specs = std::to_array<ConstantSpec>({
    {pedestals, "ecal/pedestals", "--ecal-pedestals", "pedestal means and widths", 6, true, 0, 4096, false, false},
    {gain_ratios, "ecal/gain_ratios", "--ecal-gain-ratios", "gain ratios", 2, true, 0, 100, false, false},
    {templates, "ecal/templates", "--ecal-templates", "pulse templates", template_length, true, -10, 10, false, true},
    {covariances, "ecal/covariances", "--ecal-covariances", "pulse covariances", template_length* template_length, true,
     -10, 10, false, true},
    {correlations, "ecal/correlations", "--ecal-correlations", "noise correlations", gain_count* sample_count, false,
     -1, 1, false, true},
    {adc_to_gev, "ecal/adc_to_gev", "--ecal-adc-to-gev", "GeV for an ADC count", 1, false, 0, 100, false, false},
    {intercalib, "ecal/intercalib", "--ecal-intercalib", "intercalibration constants", 1, true, -1e4, 1e4, false,
     false},
    {status, "ecal/status", "--ecal-status", "channel status", 1, true, 0, 0xFFFF, true, false},
    {time_calib, "ecal/time_calib", "--ecal-time-calib", "time calibration", 1, true, -1e4, 1e4, false, false},
    {time_offset, "ecal/time_offset", "--ecal-time-offset", "time offsets", 1, false, -1e4, 1e4, false, true},
    {time_bias, "ecal/time_bias", "--ecal-time-bias", "time bias by amplitude", 2 * time_bias_points, false, -1e6, 1e6,
     false, true},
    {sample_mask, "ecal/sample_mask", "--ecal-sample-mask", "samples used for timing", 1, false, 0, 1023, true, true},
    {laser, "ecal/laser", "--ecal-laser", "laser responses", laser_points, true, -1e3, 1e3, false, false},
    {linear, "ecal/linear", "--ecal-linear", "linear laser corrections", laser_points, true, -1e3, 1e3, false, true},
    {laser_reference, "ecal/laser_reference", "--ecal-laser-reference", "laser reference responses", 1, true, -1e3, 1e3,
     false, false},
    {laser_alpha, "ecal/laser_alpha", "--ecal-laser-alpha", "laser exponents", 1, true, -10, 10, false, false},
    {bunch_spacing, "ecal/bunch_spacing", "--bunch-spacing", "bunch spacing", 1, false, 25, 100'000, true, true},
});

void check_correlations(std::span<const float> row) {
  for (int gain = 0; gain < gain_count; ++gain) {
    if (!fit::root_of_correlation(row.subspan(gain * sample_count, sample_count))) {
      throw InputError(fmt::format("the noise correlation of gain {} is not positive definite", gain == 0   ? 12
                                                                                                : gain == 1 ? 6
                                                                                                            : 1));
    }
  }
}

void check_time_bias(std::span<const float> row) {
  for (std::size_t i = 2; i < row.size(); i += 2) {
    if (row[i] < row[i - 2])
      throw InputError(fmt::format("the time bias's amplitudes fall from {} to {}", row[i - 2], row[i]));
  }
}

/// For a record without times: its three points must still have different ones.
std::vector<std::uint64_t> placeholder_times() {
  std::vector<std::uint64_t> times(laser_region_count * laser_points);
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = std::uint64_t{i % laser_points} << 61U;
  return times;
}

bool is_filled(std::span<const float> row) {
  return std::ranges::none_of(row, [](float value) { return std::isnan(value); });
}

}  // namespace

std::span<const ConstantSpec> constant_specs() { return specs; }

Constants::Constants(Constant constant)
    : spec_(&specs.at(static_cast<std::size_t>(constant))), values_(default_constants(constant)) {
  // Equal times switch the laser correction off; the linear record's must not.
  if (constant == laser) times.resize(laser_region_count * laser_points);
  if (constant == linear) times = placeholder_times();
}

Constants Constants::blank(Constant constant) {
  Constants table(constant);
  std::ranges::fill(table.values_, std::nanf(""));
  table.times.clear();
  return table;
}

std::span<const float> Constants::of(int dense_index) const {
  const auto row = static_cast<std::size_t>(is_uniform() ? static_cast<int>(subdetector_of(dense_index)) : dense_index);
  return std::span(values_).subspan(row * width(), width());
}

void Constants::set(int dense_index, std::span<const float> row) {
  if (is_uniform()) {
    std::vector<float> spread;
    spread.reserve(crystal_count * width());
    for (int index = 0; index < crystal_count; ++index) spread.insert(spread.end(), of(index).begin(), of(index).end());
    values_ = std::move(spread);
  }
  std::ranges::copy(row.first(width()), &values_.at(dense_index * width()));
}

void Constants::set(Subdetector part, std::span<const float> row) {
  if (is_uniform()) {
    std::ranges::copy(row.first(width()), &values_.at(static_cast<std::size_t>(part) * width()));
    return;
  }
  for (int index = 0; index < crystal_count; ++index) {
    if (subdetector_of(index) == part) set(index, row);
  }
}

int Constants::filled_crystals() const {
  int count = 0;
  for (int index = 0; index < crystal_count; ++index) count += is_filled(of(index)) ? 1 : 0;
  return count;
}

void Constants::patch(const Constants& filled) {
  if (spec_->has_times()) {
    const bool moves_points = !filled.times.empty() && filled.times != times;
    bool keeps_slope = false;
    for (int index = 0; index < crystal_count; ++index)
      keeps_slope |= !is_filled(filled.of(index)) && !std::ranges::equal(of(index).first(2), of(index).last(2));
    if (moves_points && keeps_slope) {
      throw InputError(
          "it gives some crystals, with other times than the sequence that it patches; give all crystals, "
          "that sequence's times, or no times");
    }
    if (!keeps_slope) times = filled.times.empty() ? placeholder_times() : filled.times;
  }
  if (is_uniform() && !filled.is_uniform()) set(0, std::vector(of(0).begin(), of(0).end()));
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const auto row = static_cast<int>(i / width());
    const float value = filled.of(is_uniform() ? row * barrel_count : row)[i % width()];
    if (!std::isnan(value)) values_[i] = value;
  }
  for (std::size_t index = 0; index < builtin_crystals.size(); ++index) {
    if (is_filled(filled.of(static_cast<int>(index)))) builtin_crystals[index] = 0;
  }
  if (std::ranges::count(builtin_crystals, 1) == 0) builtin_crystals.clear();
  check();
}

std::optional<std::pair<std::int64_t, std::int64_t>> Constants::sequence() const {
  if (times == placeholder_times()) return std::nullopt;
  std::optional<std::pair<std::int64_t, std::int64_t>> span;
  for (std::size_t i = 0; i < times.size(); i += laser_points) {
    const auto first = static_cast<std::int64_t>(times[i] >> 32U);
    const auto last = static_cast<std::int64_t>(times[i + 2] >> 32U);
    if (first >= last) continue;
    span = span ? std::pair(std::min(span->first, first), std::max(span->second, last)) : std::pair(first, last);
  }
  return span;
}

void Constants::check() const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const float value = values_[i];
    if (value >= spec_->least && value <= spec_->most && (!spec_->is_whole || value == std::floor(value))) continue;
    throw InputError(fmt::format("row {} holds {}, not a {}number from {} to {}", i / width(), value,
                                 spec_->is_whole ? "whole " : "", spec_->least, spec_->most));
  }
  for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap}) {
    if (spec_->constant == correlations) check_correlations(of(part));
    if (spec_->constant == time_bias) check_time_bias(of(part));
  }
}

Table Constants::to_table() const {
  Table table;
  table.add("values", values_, "", width());
  if (spec_->has_times()) table.add("times", times);
  if (!builtin_crystals.empty()) table.add("builtin", builtin_crystals);
  return table;
}

Constants Constants::from_table(Constant constant, const Table& table) {
  Constants constants(constant);
  const bool spread = constants.spec().by_crystal && table.get<float>("values").size() != constants.values_.size();
  const auto values = table.get<float>("values", (spread ? crystal_count : 2) * constants.width());
  constants.values_.assign(values.begin(), values.end());
  if (constants.spec().has_times()) {
    std::ranges::copy(table.get<std::uint64_t>("times", constants.times.size()), constants.times.begin());
  }
  if (table.has("builtin")) {
    const auto marks = table.get<std::uint8_t>("builtin", crystal_count);
    constants.builtin_crystals.assign(marks.begin(), marks.end());
  }
  constants.check();
  return constants;
}

Conditions::Conditions() {
  for (const ConstantSpec& spec : specs) tables.emplace_back(spec.constant);
}

}  // namespace fedreco::ecal
