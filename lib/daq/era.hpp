#pragma once

// The periods of CMS's data taking between which the rules of reconstruction changed.

#include <array>
#include <cstdint>
#include <string_view>

namespace fedreco::daq {

enum class Era : std::uint8_t { none, run1, from_2015, from_2017, from_2022, from_2025 };

inline constexpr std::array<std::string_view, 6> era_names{"none", "run1", "2015", "2017", "2022", "2025"};

constexpr std::string_view name(Era era) { return era_names.at(static_cast<std::size_t>(era)); }

inline constexpr std::array<std::int32_t, era_names.size()> first_years{0, 2009, 2015, 2017, 2022, 2025};

constexpr int first_year(Era era) { return first_years.at(static_cast<std::size_t>(era)); }

/// The boundaries are round run numbers inside the shutdowns. Test stands and CMS's simulation have run numbers below
/// the first boundary, and so no era.
constexpr Era era_of_run(std::uint32_t run) {
  int era = 0;
  for (const std::uint32_t first_run : {100'000U, 230'000U, 290'000U, 330'000U, 390'000U})
    era += run >= first_run ? 1 : 0;
  return static_cast<Era>(era);
}

/// A few of the calorimeters' settings changed within an era: in 2011, 2018 and 2023. This is the year of the last such
/// change, or else the first year of the run's era. It is 0 for a run without an era.
constexpr int period_of_run(std::uint32_t run) {
  const Era era = era_of_run(run);
  if (era == Era::run1 && run >= 155'000) return 2011;
  if (era == Era::from_2017 && run >= 310'000) return 2018;
  return era == Era::from_2022 && run >= 363'000 ? 2023 : first_year(era);
}

inline constexpr int run1_bunch_spacing = 50;

/// The bunch spacing in ns, from the list of runs in CMSSW's BunchSpacingProducer.
constexpr int bunch_spacing_of_run(std::uint32_t run) {
  for (const std::uint32_t trial : {178003U, 178004U, 209089U, 209106U, 209109U, 209146U, 209148U, 209151U}) {
    if (run == trial) return 25;
  }
  return run > 252126 && run != 254833 ? 25 : 50;
}

}  // namespace fedreco::daq
