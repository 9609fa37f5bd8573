#pragma once

#include "ecal/conditions.hpp"
#include "io/store/constants_entry.hpp"
#include "sim/random.hpp"

namespace fedreco::ecal {

inline constexpr std::uint64_t laser_start = std::uint64_t{1'717'200'000} << 32U;
inline constexpr std::uint64_t one_minute = std::uint64_t{60} << 32U;

inline io::Conditions stored(const Conditions& conditions) {
  io::Conditions all;
  all.add(io::ConditionsEntry::of(conditions.map, "test"));
  for (const Constants& table : conditions.tables) all.add(io::entry_of(table, "test"));
  return all;
}

/// Multiplies each crystal's values in one table by random factors between `least` and `most`. Without `each_value`,
/// all values of a crystal get the same factor.
inline void vary(Conditions& conditions, Constant constant, double least, double most, sim::Random& random,
                 bool each_value = true) {
  Constants& table = conditions[constant];
  std::vector<float> row;
  for (int crystal = 0; crystal < crystal_count; ++crystal) {
    row.assign(table.of(crystal).begin(), table.of(crystal).end());
    const double common = random.uniform(least, most);
    for (float& value : row) value *= static_cast<float>(each_value ? random.uniform(least, most) : common);
    table.set(crystal, row);
  }
}

/// An aged detector, in which no constant is 1. Its laser points lie in the 80 minutes after laser_start.
inline Conditions aged_conditions(bool with_own_shapes) {
  Conditions conditions;
  sim::Random random(5, 0);
  vary(conditions, Constant::pedestals, 0.85, 1.15, random);
  vary(conditions, Constant::gain_ratios, 0.9, 1, random);
  vary(conditions, Constant::intercalib, 0.75, 1.25, random);
  vary(conditions, Constant::laser, 0.8, 0.98, random);
  vary(conditions, Constant::laser_reference, 0.98, 1.02, random);
  vary(conditions, Constant::laser_alpha, 0.7, 1.1, random);
  for (std::size_t i = 0; i < conditions[Constant::laser].times.size(); ++i) {
    conditions[Constant::laser].times[i] = laser_start + (i % 3 == 1 ? 20 + i / 9 : i % 3 * 40) * one_minute;
  }
  if (with_own_shapes) {
    vary(conditions, Constant::templates, 0.99, 1.01, random);
    vary(conditions, Constant::covariances, 0.7, 1.3, random, false);
  }
  return conditions;
}

}  // namespace fedreco::ecal
