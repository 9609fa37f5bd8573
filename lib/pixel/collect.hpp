#pragma once

#include "core/workspace.hpp"
#include "pixel/staging.hpp"

namespace fedreco::pixel {

/// Makes the collections of modules, clusters and, if asked, digis: what the segments staged, in module order.
FoundClusters collect(const ExecSpace& exec, const Staging& staging, Extras extras, Workspace& workspace);

}  // namespace fedreco::pixel
