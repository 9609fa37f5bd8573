#pragma once

#include "core/workspace.hpp"
#include "hcal/hit_source.hpp"

namespace fedreco::hcal {

/// The hits on the team schedule.
void build_hits_in_threads(const ExecSpace& exec, const HitSource& source, const Calibration& calibration,
                           Workspace& workspace);

}  // namespace fedreco::hcal
