#pragma once

#include <cstdint>

namespace fedreco::hcal {

/// The bits of a hit's flags.
namespace flag {
inline constexpr std::uint32_t no_soi = 1U << 0U;  ///< No sample of interest, or it is first or last. The energy is 0.
inline constexpr std::uint32_t method0_only = 1U << 1U;  ///< MAHI cannot fit these samples.
inline constexpr std::uint32_t shifted_soi = 1U << 2U;
inline constexpr std::uint32_t failed = 1U << 3U;  ///< The conditions give no finite result. The energy is 0.
inline constexpr std::uint32_t one_pulse = 1U << 4U;
inline constexpr std::uint32_t not_converged = 1U << 5U;
inline constexpr std::uint32_t bad_samples = 1U << 6U;  ///< The capids do not rotate, or a sample has an error bit.
inline constexpr std::uint32_t saturated = 1U << 7U;
inline constexpr std::uint32_t other_chip = 1U << 8U;
inline constexpr std::uint32_t marked = 1U << 9U;
inline constexpr std::uint32_t one_anode = 1U << 10U;
inline constexpr std::uint32_t repeated_anode = 1U << 11U;
inline constexpr std::uint32_t stuck = 1U << 12U;   ///< All samples have the same high code. The energy is 0.
inline constexpr std::uint32_t summed = 1U << 13U;  ///< The hit comes from the window sum of Run 1.
}  // namespace flag

/// The value of a chi2 or a time that was not computed.
inline constexpr float no_value = -9999;

struct Hit {
  std::uint32_t detid;
  float energy;
  float energy_m0;
  float chi2;
  float time;
  std::uint32_t flags;
};

}  // namespace fedreco::hcal
