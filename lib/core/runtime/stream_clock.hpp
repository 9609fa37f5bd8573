#pragma once

#include "core/workspace.hpp"

namespace fedreco {

/// When an instance got this far in its work, in ns from any origin. A GPU notes that itself, so that the host need not
/// wait for it: the value may be read after the next wait.
const std::uint64_t* note_time(const ExecSpace& exec, Workspace& workspace);

}  // namespace fedreco
