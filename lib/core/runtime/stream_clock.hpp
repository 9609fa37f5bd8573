#pragma once

#include "core/workspace.hpp"

namespace fedreco {

/// The time at which the instance reaches this point of its work, in ns from an arbitrary origin. A GPU writes the time
/// itself, so that the host need not wait. The value may be read after the next wait.
const std::uint64_t* note_time(const ExecSpace& exec, Workspace& workspace);

}  // namespace fedreco
