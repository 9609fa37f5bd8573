#pragma once

// The ECAL's kernels, in the order in which they run.

#include "daq/check.hpp"
#include "ecal/calibration.hpp"
#include "ecal/collections.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// The digis that are to give hits, in device memory.
struct Unpacked {
  std::span<const Digi> digis;
  std::span<const std::uint32_t> events;  ///< Of each digi.
  Hits hits;                              ///< With their offsets and detids.
  std::span<float> amplitude_errors;      ///< Empty unless they are asked for.
};

Calibration upload(const ExecSpace& exec, const HostCalibration& calibration, Arena& device);

/// Makes ecal/errors and, if `keep_digis`, ecal/digis, and starts ecal/rechits.
Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, const Calibration& calibration, bool keep_digis,
                Workspace& workspace);

std::span<const Amplitude> fit_amplitudes(const ExecSpace& exec, std::span<const Digi> digis,
                                          const Calibration& calibration, Workspace& workspace);

std::span<const PeakTime> find_times(const ExecSpace& exec, std::span<const Digi> digis, const Calibration& calibration,
                                     Workspace& workspace);

/// `event_times` is in pinned memory, and may be empty.
void build_hits(const ExecSpace& exec, const Unpacked& unpacked, std::span<const Amplitude> amplitudes,
                std::span<const PeakTime> times, std::span<const std::uint64_t> event_times,
                const Calibration& calibration, Workspace& workspace);

}  // namespace fedreco::ecal
