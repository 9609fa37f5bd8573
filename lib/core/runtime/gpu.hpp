#pragma once

// Checks that Kokkos leaves to its user: is there a GPU that can run this build, and did a kernel run? On a CPU back
// end these functions check nothing.

#include <stdexcept>

#include "core/execution.hpp"

namespace fedreco {

/// Throws if the driver is missing or sees no GPU. Call it before Kokkos starts, because Kokkos would abort instead.
int count_gpus();

/// Throws if the GPU that Kokkos will take is missing, is full, or cannot run these kernels. Call it before Kokkos
/// starts.
void require_gpu();

/// Throws if this thread's last launch failed. The exception is DeviceFull if the launch lacked memory.
void check_launch(const char* label);

/// Waits until the instance's work is done. If a kernel has faulted, this ends the process with exit code 1, because
/// the GPU then refuses even to free memory.
void wait_for(const char* label, const ExecSpace& exec);

}  // namespace fedreco
