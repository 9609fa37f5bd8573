#include "core/runtime/gpu.hpp"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "core/input_error.hpp"
#include "core/memory_budget.hpp"
#include "core/runtime/cuda_driver.hpp"

// The CUDA and HIP runtimes differ in little but the prefix of their names.
#if defined(KOKKOS_ENABLE_CUDA)
#define FEDRECO_GPU(name) cuda##name
#define FEDRECO_GPU_STREAM cuda_stream
#elif defined(KOKKOS_ENABLE_HIP)
#define FEDRECO_GPU(name) hip##name
#define FEDRECO_GPU_STREAM hip_stream
#endif

namespace fedreco {

#ifdef FEDRECO_GPU
namespace {

using Status = FEDRECO_GPU(Error_t);
constexpr Status success = FEDRECO_GPU(Success);
constexpr Status out_of_memory = FEDRECO_GPU(ErrorMemoryAllocation);

/// The kernels that this thread has launched since it last waited. The labels are string literals.
thread_local const char* first_pending = nullptr;
thread_local const char* last_pending = nullptr;

std::string text_of(Status status) { return FEDRECO_GPU(GetErrorString)(status); }

/// A kernel to ask the runtime about. It is compiled for the same architecture as every other kernel.
__global__ void probe() {}

int chosen_gpu(int count) {
  const char* const chosen = std::getenv("KOKKOS_DEVICE_ID");
  if (chosen == nullptr) return 0;
  for (int gpu = 0; gpu < count; ++gpu) {
    if (std::to_string(gpu) == chosen) return gpu;
  }
  throw InputError(std::string("KOKKOS_DEVICE_ID is '") + chosen + "', but the visible GPUs are 0 to " +
                   std::to_string(count - 1));
}

}  // namespace

int count_gpus() {
  require_cuda_driver();
  int count = 0;
  const Status status = FEDRECO_GPU(GetDeviceCount)(&count);
  if (status == success && count > 0) return count;
  throw std::runtime_error(
      "this build needs a GPU, and finds none: " + text_of(status == success ? FEDRECO_GPU(ErrorNoDevice) : status) +
      ". Ask the scheduler for a GPU, check its driver, or use a CPU build");
}

void require_gpu() {
  const int gpu = chosen_gpu(count_gpus());
  const std::string name = "GPU " + std::to_string(gpu);
  FEDRECO_GPU(FuncAttributes) attributes{};
  Status status = FEDRECO_GPU(SetDevice)(gpu);
  if (status == success) status = FEDRECO_GPU(FuncGetAttributes)(&attributes, reinterpret_cast<const void*>(probe));
  // Kokkos could not recover from a lack of memory while it starts.
  void* room = nullptr;
  if (status == success) status = FEDRECO_GPU(Malloc)(&room, std::size_t{16} << 20U);
  if (status == success) status = FEDRECO_GPU(Free)(room);
  if (status == success) return;
  if (status == out_of_memory) throw DeviceFull("a program on " + name);
#ifdef KOKKOS_ENABLE_CUDA
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction &&
      status != cudaErrorUnsupportedPtxVersion) {
    throw std::runtime_error(name + " cannot be used: " + text_of(status));
  }
#endif
  throw std::runtime_error(name + " cannot run this build: " + text_of(status) +
                           ". Build Kokkos for this GPU's architecture, and fedreco with that Kokkos");
}

void check_launch(const char* label) {
  if (first_pending == nullptr) first_pending = label;
  last_pending = label;
  const Status status = FEDRECO_GPU(GetLastError)();
  if (status == success) return;
  if (status == out_of_memory) throw DeviceFull(label);
  throw std::runtime_error(std::string("the GPU could not launch ") + label + ": " + text_of(status));
}

void wait_for(const char* label, const ExecSpace& exec) {
  // Tell a profiler of the wait, as Kokkos's own fence does. That fence would abort after a fault, and name no kernel.
  std::uint64_t handle = 0;
  Kokkos::Tools::beginFence(label, Kokkos::Tools::Experimental::device_id(exec), &handle);
  const Status status = FEDRECO_GPU(StreamSynchronize)(exec.FEDRECO_GPU_STREAM());
  Kokkos::Tools::endFence(handle);
  const char* const first = std::exchange(first_pending, nullptr);
  if (status == success) return;
  std::fprintf(stderr, "fedreco: error: the GPU failed in the work from %s to %s: %s. Committed blocks are kept\n",
               first != nullptr ? first : label, first != nullptr ? last_pending : label, text_of(status).c_str());
  std::_Exit(1);
}

#else

int count_gpus() { return 0; }
void require_gpu() {}
void check_launch(const char* /*label*/) {}
void wait_for(const char* label, const ExecSpace& exec) { exec.fence(label); }

#endif

}  // namespace fedreco
