#pragma once

#include "core/execution.hpp"
#include "ecal/multifit.hpp"

namespace fedreco::ecal {

/// A thread for each digi, which fits it if it needs double.
void refit_in_double(const ExecSpace& exec, std::span<const Digi> digis, const Calibration& calibration,
                     std::span<Amplitude> amplitudes, std::span<const Precision> precisions);

}  // namespace fedreco::ecal
