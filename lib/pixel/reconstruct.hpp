#pragma once

// The pixel step is two calls, so that the later steps can run between them and add their failures to its errors.

#include "pixel/collections.hpp"
#include "pixel/raw_source.hpp"

namespace fedreco::pixel {

struct Unpacked {
  FoundClusters found;
  RawSource source;
};

/// Raw data to clusters. Adds the collections of modules, clusters and, if asked, digis to the workspace.
Unpacked unpack_and_cluster(const ExecSpace& exec, const daq::CheckedBlock& block, const DeviceConditions& conditions,
                            Extras extras, Workspace& workspace);

/// Adds the collection of errors. `given_up` has a value for each event, or is empty. If that value is not 0, the
/// event's errors end with a work_limit record, which has the value as its word.
void collect_errors(const ExecSpace& exec, const Unpacked& unpacked, DeviceView<const std::uint8_t> given_up,
                    Workspace& workspace);

}  // namespace fedreco::pixel
