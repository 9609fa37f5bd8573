#pragma once

#include "core/workspace.hpp"
#include "pixel/staging.hpp"

namespace fedreco::pixel {

/// Makes the collections of modules, clusters and, if asked, digis: what the segments staged, in module order.
void collect(const ExecSpace& exec, const Staging& staging, bool with_digis, Workspace& workspace);

}  // namespace fedreco::pixel
