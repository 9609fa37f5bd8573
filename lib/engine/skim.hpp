#pragma once

#include "core/workspace.hpp"
#include "detectors/job_config.hpp"

namespace fedreco {

/// Applies the job's cuts, and then its selections to the rows that remain. It replaces `collections`, which are in
/// device memory, by the kept rows and columns of those that are kept. It returns a flag for each event, which is 1 if
/// the event is selected.
DeviceView<const std::uint8_t> skim_on_device(const ExecSpace& exec, const JobConfig& config, std::size_t events,
                                              std::vector<CollectionBytes>& collections, Workspace& workspace);

}  // namespace fedreco
