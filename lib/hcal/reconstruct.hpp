#pragma once

// The HCAL step runs frame_boards and unpack, which raw/unpack.hpp declares, and then build_hits.

#include "hcal/device_calibration.hpp"
#include "hcal/raw/unpack.hpp"

namespace fedreco::hcal {

/// Copies the tables into the arena's device memory.
Calibration upload(const ExecSpace& exec, const HostCalibration& host, Arena& device);

/// Makes hcal/rechits.
void build_hits(const ExecSpace& exec, const Unpacked& unpacked, const Calibration& calibration, Workspace& workspace);

}  // namespace fedreco::hcal
