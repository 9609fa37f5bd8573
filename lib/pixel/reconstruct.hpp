#pragma once

#include <vector>

#include "daq/check.hpp"
#include "pixel/calibrated_digi.hpp"
#include "pixel/device_conditions.hpp"

namespace fedreco::pixel {

/// Raw data to clusters. Adds the collections of modules, clusters, errors and, if asked, digis to the workspace.
void reconstruct(const ExecSpace& exec, const daq::CheckedBlock& block, const DeviceConditions& conditions,
                 bool with_digis, Workspace& workspace);

/// The same kernels on the calibrated digis of some events, in any order. Adds modules, clusters and digis.
/// Throws InputError for a pixel outside the detector.
void find_clusters(const ExecSpace& exec, std::span<const std::vector<CalibratedDigi>> events, Thresholds thresholds,
                   Workspace& workspace);

}  // namespace fedreco::pixel
