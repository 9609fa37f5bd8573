// Linked into a copy of the program with --wrap, this makes CUDA fail as FEDRECO_GPU_FAULT says: KIND, or KIND:N for a
// fault after N launches. scripts/gpu/check.sh looks at what the program then says and leaves.

#include <cuda_runtime_api.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace {

std::atomic<long> launches = 0;

/// The launches since the fault began; negative before that.
long age_of(std::string_view kind) {
  const char* const given = std::getenv("FEDRECO_GPU_FAULT");
  const std::string_view fault = given != nullptr ? given : "";
  if (!fault.starts_with(kind)) return -1;
  return launches - (fault == kind ? 0 : std::stol(std::string(fault.substr(kind.size() + 1))));
}

/// Counts a launch. One does nothing, and all later ones work.
bool refuses_launch() {
  ++launches;
  return age_of("launch") == 0;
}

thread_local cudaError_t last_error = cudaSuccess;

cudaError_t fail(cudaError_t error) {
  // For the earlier blocks to be committed.
  static std::once_flag paused;
  std::call_once(paused, [] { std::this_thread::sleep_for(std::chrono::seconds(1)); });
  return last_error = error;
}

}  // namespace

#define FEDRECO_WRAP(Result, name, ...)         \
  extern "C" Result __real_##name(__VA_ARGS__); \
  extern "C" Result __wrap_##name(__VA_ARGS__)

FEDRECO_WRAP(void*, dlopen, const char* name, int flags) {
  const bool is_hidden = name != nullptr && std::string_view(name) == "libcuda.so.1" && age_of("no-driver") >= 0;
  return __real_dlopen(is_hidden ? "libcuda.so.absent" : name, flags);
}

FEDRECO_WRAP(cudaError_t, cudaGetDeviceCount, int* count) {
  return age_of("old-driver") >= 0 ? fail(cudaErrorInsufficientDriver) : __real_cudaGetDeviceCount(count);
}

FEDRECO_WRAP(cudaError_t, cudaFuncGetAttributes, cudaFuncAttributes* attributes, const void* kernel) {
  if (age_of("architecture") >= 0) return fail(cudaErrorNoKernelImageForDevice);
  return __real_cudaFuncGetAttributes(attributes, kernel);
}

FEDRECO_WRAP(cudaError_t, cudaMalloc, void** pointer, std::size_t size) {
  if (size > 0 && age_of("memory") >= 0) return fail(cudaErrorMemoryAllocation);
  return __real_cudaMalloc(pointer, size);
}

// CUDA 13 launches through another function.
#if CUDART_VERSION >= 13000
FEDRECO_WRAP(cudaError_t, __cudaLaunchKernel, void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared,
             cudaStream_t stream) {
  if (refuses_launch()) return fail(cudaErrorLaunchOutOfResources);
  return __real___cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
#else
FEDRECO_WRAP(cudaError_t, cudaLaunchKernel, void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared,
             cudaStream_t stream) {
  if (refuses_launch()) return fail(cudaErrorLaunchOutOfResources);
  return __real_cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
#endif

FEDRECO_WRAP(cudaError_t, cudaStreamSynchronize, cudaStream_t stream) {
  return age_of("kernel") >= 0 ? fail(cudaErrorIllegalAddress) : __real_cudaStreamSynchronize(stream);
}

FEDRECO_WRAP(cudaError_t, cudaGetLastError, void) {
  return last_error != cudaSuccess ? std::exchange(last_error, cudaSuccess) : __real_cudaGetLastError();
}
