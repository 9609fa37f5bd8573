#pragma once

#include "core/workspace.hpp"
#include "ecal/multifit.hpp"

namespace fedreco::ecal {

/// A thread for each digi, which fits it if it needs double.
void refit_in_double(const ExecSpace& exec, DeviceView<const Digi> digis, const Calibration& calibration,
                     DeviceView<Amplitude> amplitudes, DeviceView<const Precision> precisions, Workspace& workspace);

}  // namespace fedreco::ecal
