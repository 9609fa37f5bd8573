#pragma once

#include <cstdint>

/// The bits of a hit's flags, as CMSSW numbers them.
namespace fedreco::ecal::flag {

inline constexpr std::uint32_t good = 1U << 0U;
inline constexpr std::uint32_t poor_reco = 1U << 1U;  ///< The fit failed, or there was no pulse to fit.
inline constexpr std::uint32_t out_of_time = 1U << 2U;
inline constexpr std::uint32_t faulty_hardware = 1U << 3U;  ///< The samples are stuck at one level.
inline constexpr std::uint32_t noisy = 1U << 4U;
inline constexpr std::uint32_t poor_calibration = 1U << 5U;
inline constexpr std::uint32_t saturated = 1U << 6U;
inline constexpr std::uint32_t dead_crystal = 1U << 8U;    ///< CMSSW's "recovered from neighbours".
inline constexpr std::uint32_t dead_front_end = 1U << 9U;  ///< CMSSW's "recovered from tower".
inline constexpr std::uint32_t dead = 1U << 10U;
inline constexpr std::uint32_t weird = 1U << 14U;     ///< A spike in one crystal.
inline constexpr std::uint32_t di_weird = 1U << 15U;  ///< A spike in two crystals.
inline constexpr std::uint32_t gain_6 = 1U << 16U;
inline constexpr std::uint32_t gain_1 = 1U << 17U;

inline constexpr std::uint32_t any_dead = dead_crystal | dead_front_end | dead;
inline constexpr std::uint32_t gain_switch = gain_6 | gain_1;

/// The flags that a channel's status code adds to its hits.
constexpr std::uint32_t of_status(int code) {
  if (code == 4 || code == 8 || code == 9) return noisy;
  if (code >= 10 && code <= 12) return dead_crystal;
  return code == 13 ? dead_front_end : code == 14 ? dead : 0;
}

}  // namespace fedreco::ecal::flag
