#pragma once

#include "core/workspace.hpp"
#include "ecal/multifit.hpp"

namespace fedreco::ecal {

/// Fits the digis that are marked Precision::in_double, with one thread per digi.
void refit_in_double(const ExecSpace& exec, DeviceView<const Digi> digis, const Calibration& calibration,
                     DeviceView<Amplitude> amplitudes, DeviceView<const Precision> precisions, Workspace& workspace);

}  // namespace fedreco::ecal
