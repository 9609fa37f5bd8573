#pragma once

// The fits in the lane schedule: a digi in each SIMD lane.

#include "ecal/device_calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// The most digis that these take at once.
inline constexpr int lane_chunk = 512;

void fit_amplitudes_in_lanes(std::span<const Digi> digis, const Calibration& calibration,
                             std::span<Amplitude> amplitudes);
/// The chosen digis in double.
void refit_in_lanes(std::span<const Digi> digis, std::span<const std::uint32_t> chosen, const Calibration& calibration,
                    std::span<Amplitude> amplitudes);
void find_times_in_lanes(std::span<const Digi> digis, const Calibration& calibration, std::span<PeakTime> times);

}  // namespace fedreco::ecal
