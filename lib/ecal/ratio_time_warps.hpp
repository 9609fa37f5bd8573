#pragma once

#include "core/workspace.hpp"
#include "ecal/device_calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

/// The ratio method on the team schedule.
void find_times_in_warps(const ExecSpace& exec, DeviceView<const Digi> digis, const Calibration& calibration,
                         DeviceView<PeakTime> times, const Workspace& workspace);

}  // namespace fedreco::ecal
