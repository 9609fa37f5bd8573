#pragma once

// The ECAL's kernels, in the order in which they run.

#include "daq/check.hpp"
#include "ecal/collections.hpp"
#include "ecal/device_calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// The digis that will become hits. Crystals with an excluded status are left out.
struct Unpacked {
  DeviceView<const Digi> digis;
  DeviceView<const std::uint32_t> events;  ///< The event of each digi.
  Hits hits;                               ///< Only the offsets and detids are filled so far.
  DeviceView<float> amplitude_errors;      ///< Empty unless ecal.amplitude_error is on.
};

Calibration upload(const ExecSpace& exec, const HostCalibration& calibration, Arena& device);

/// Makes ecal/errors and, if `keep_digis`, ecal/digis, and allocates ecal/rechits.
Unpacked unpack(const ExecSpace& exec, const daq::CheckedBlock& block, const Calibration& calibration, bool keep_digis,
                Workspace& workspace);

DeviceView<const Amplitude> fit_amplitudes(const ExecSpace& exec, DeviceView<const Digi> digis,
                                           const Calibration& calibration, Workspace& workspace);

DeviceView<const PeakTime> find_times(const ExecSpace& exec, DeviceView<const Digi> digis,
                                      const Calibration& calibration, Workspace& workspace);

/// Fills the remaining columns of the hits. `event_times` is in pinned memory, and may be empty.
void build_hits(const ExecSpace& exec, const Unpacked& unpacked, DeviceView<const Amplitude> amplitudes,
                DeviceView<const PeakTime> times, std::span<const std::uint64_t> event_times,
                const Calibration& calibration, Workspace& workspace);

/// Adds the flags weird and di_weird, from the energies around each hit.
void flag_spikes(const ExecSpace& exec, const Hits& hits, SpikeCuts cuts, Workspace& workspace);

}  // namespace fedreco::ecal
