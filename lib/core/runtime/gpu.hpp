#pragma once

// What Kokkos leaves to its user: whether there is a GPU that can run this build, and whether a kernel ran. A CPU
// back end has nothing to check.

#include <stdexcept>

#include "core/execution.hpp"

namespace fedreco {

/// Before Kokkos starts, which would abort instead. Throws if the driver is missing or sees no GPU.
int count_gpus();

/// Also before Kokkos starts. Throws if the GPU that it will take is not there, is full, or cannot run these kernels.
void require_gpu();

/// Throws if this thread's last launch failed: DeviceFull if for want of memory.
void check_launch(const char* label);

/// Until the instance's work is done. A kernel that has faulted ends the process with exit code 1, since the GPU then
/// refuses even to free memory.
void wait_for(const char* label, const ExecSpace& exec);

}  // namespace fedreco
