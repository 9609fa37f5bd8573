#include "ecal/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"
#include "fit/correlation.hpp"

namespace fedreco::ecal {
namespace {

using enum Constant;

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
      throw InputError(
          fmt::format("the amplitudes of the time bias must not decrease, but fall from {} to {}", row[i - 2], row[i]));
  }
}

/// The three points of a table must have different times, even if its file gives no times.
std::vector<std::uint64_t> placeholder_times() {
  std::vector<std::uint64_t> times(laser_region_count * laser_points);
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = std::uint64_t{i % laser_points} << 61U;
  return times;
}

bool is_filled(std::span<const float> row) {
  return std::ranges::none_of(row, [](float value) { return std::isnan(value); });
}

}  // namespace

Constants::Constants(Constant constant) : spec_(&spec_of(constant)), values_(spec_->builtin.barrel) {
  values_.insert(values_.end(), spec_->builtin.endcap.begin(), spec_->builtin.endcap.end());
  // Equal times switch the laser correction off. Only the built-in laser table should do that, not the linear one.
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
          "the file gives only some crystals, and has other times than the laser sequence that it patches. Give all "
          "crystals, or the times of that sequence, or no times");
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

bool Constants::is_flat() const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (values_[i] != values_[i - i % laser_points]) return false;
  }
  return true;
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
  const Limits valid = spec_->valid;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const float value = values_[i];
    if (value >= valid.least && value <= valid.most && (!valid.is_whole || value == std::floor(value))) continue;
    throw InputError(fmt::format("row {} holds {}, not a {}number from {} to {}", i / width(), value,
                                 valid.is_whole ? "whole " : "", valid.least, valid.most));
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
  for (std::size_t i = 0; i < constant_specs().size(); ++i) tables.emplace_back(static_cast<Constant>(i));
}

}  // namespace fedreco::ecal
