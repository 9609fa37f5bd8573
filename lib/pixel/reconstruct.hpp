#pragma once

#include <vector>

#include "daq/check.hpp"
#include "pixel/calibrated_digi.hpp"
#include "pixel/collections.hpp"
#include "pixel/sources.hpp"

namespace fedreco::pixel {

/// Raw data to clusters. Adds the collections of modules, clusters, errors and, if asked, digis to the workspace.
void reconstruct(const ExecSpace& exec, const daq::CheckedBlock& block, const DeviceConditions& conditions,
                 bool with_digis, Workspace& workspace);

/// Its two halves, between which later steps can run.
struct Unpacked {
  FoundClusters found;
  RawSource source;
};
Unpacked unpack_and_cluster(const ExecSpace& exec, const daq::CheckedBlock& block, const DeviceConditions& conditions,
                            Extras extras, Workspace& workspace);
/// An event for which `given_up` is not 0 ends with a work_limit record that has this word. The list may be empty.
void collect_errors(const ExecSpace& exec, const Unpacked& unpacked, std::span<const std::uint8_t> given_up,
                    Workspace& workspace);

/// The same kernels on the calibrated digis of some events, in any order. Makes all the extras.
/// Throws InputError for a pixel outside the detector.
FoundClusters find_clusters(const ExecSpace& exec, std::span<const std::vector<CalibratedDigi>> events,
                            Clustering clustering, Workspace& workspace);

}  // namespace fedreco::pixel
