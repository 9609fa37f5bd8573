#include "core/runtime/stream_clock.hpp"

#include <chrono>

#include "core/device.hpp"

namespace fedreco {
namespace {

KOKKOS_INLINE_FUNCTION std::uint64_t nanoseconds() {
#if defined(__CUDA_ARCH__)
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
#elif defined(FEDRECO_ON_DEVICE)
  return wall_clock64() * 10;  // It counts at 100 MHz.
#else
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

}  // namespace

const std::uint64_t* note_time(const ExecSpace& exec, Workspace& workspace) {
  auto* const time = workspace.take_pinned<std::uint64_t>();
  if (on_gpu) {
    launch(
        "fedreco::note_time", range(exec, 1), KOKKOS_LAMBDA(int) { *time = nanoseconds(); });
  } else {
    *time = nanoseconds();  // A CPU's launches return when they are done.
  }
  return time;
}

}  // namespace fedreco
