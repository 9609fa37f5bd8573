#pragma once

// The fits of the lane schedule, with one digi per SIMD lane. Each call works on the chunk of one thread.

#include "ecal/device_calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// The largest number of digis in a chunk.
inline constexpr int lane_chunk = 2048;

void fit_amplitudes_in_lanes(std::span<const Digi> digis, const Calibration& calibration,
                             std::span<Amplitude> amplitudes);
/// Fits the digis whose indices are in `chosen`, in double precision.
void refit_in_lanes(std::span<const Digi> digis, std::span<const std::uint32_t> chosen, const Calibration& calibration,
                    std::span<Amplitude> amplitudes);
void find_times_in_lanes(std::span<const Digi> digis, const Calibration& calibration, std::span<PeakTime> times);

}  // namespace fedreco::ecal
