#pragma once

// The ECAL's kernels, in the order in which they run.

#include "daq/check.hpp"
#include "ecal/collections.hpp"
#include "ecal/device_calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// The digis that are to give hits, in device memory.
struct Unpacked {
  DeviceView<const Digi> digis;
  DeviceView<const std::uint32_t> events;  ///< Of each digi.
  Hits hits;                               ///< With their offsets and detids.
  DeviceView<float> amplitude_errors;      ///< Empty unless they are asked for.
};

Calibration upload(const ExecSpace& exec, const HostCalibration& calibration, Arena& device);

/// Makes ecal/errors and, if `keep_digis`, ecal/digis, and starts ecal/rechits.
Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, const Calibration& calibration, bool keep_digis,
                Workspace& workspace);

DeviceView<const Amplitude> fit_amplitudes(const ExecSpace& exec, DeviceView<const Digi> digis,
                                           const Calibration& calibration, Workspace& workspace);

DeviceView<const PeakTime> find_times(const ExecSpace& exec, DeviceView<const Digi> digis,
                                      const Calibration& calibration, Workspace& workspace);

/// `event_times` is in pinned memory, and may be empty.
void build_hits(const ExecSpace& exec, const Unpacked& unpacked, DeviceView<const Amplitude> amplitudes,
                DeviceView<const PeakTime> times, std::span<const std::uint64_t> event_times,
                const Calibration& calibration, Workspace& workspace);

}  // namespace fedreco::ecal
