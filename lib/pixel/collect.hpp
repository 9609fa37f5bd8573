#pragma once

#include "core/workspace.hpp"
#include "pixel/staging.hpp"

namespace fedreco::pixel {

/// Copies the staged results, in module order, into the collections of modules, clusters and, if asked, digis.
FoundClusters collect(const ExecSpace& exec, const Staging& staging, Extras extras, Workspace& workspace);

}  // namespace fedreco::pixel
