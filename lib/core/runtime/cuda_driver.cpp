// Kokkos calls three functions of the driver's library. If the program were linked to that library, it would not even
// load on a node without a GPU. So the three are defined here, and they look the library up when they are called.

#include "core/runtime/cuda_driver.hpp"

#include <Kokkos_Macros.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace {

void* driver() {
  static void* const library = [] {
    if (void* const found = dlopen("libcuda.so.1", RTLD_NOW)) return found;
    throw std::runtime_error(std::string("this build needs NVIDIA's driver, which cannot be loaded: ") + dlerror() +
                             ". Run on a node with a GPU, or use a CPU build");
  }();
  return library;
}

template <class... Arguments>
CUresult call(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(driver(), name));
  return function != nullptr ? function(arguments...) : CUDA_ERROR_NOT_FOUND;
}

}  // namespace

// cuda.h gives these names their version's suffix, which __func__ then has too.
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) { return call(__func__, stream, context); }
CUresult cuCtxPushCurrent(CUcontext context) { return call(__func__, context); }
CUresult cuCtxGetDevice(CUdevice* device) { return call(__func__, device); }

void fedreco::require_cuda_driver() { driver(); }

#else

void fedreco::require_cuda_driver() {}

#endif
