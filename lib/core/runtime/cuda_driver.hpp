#pragma once

namespace fedreco {

/// In a CUDA build, throws if NVIDIA's driver is not installed.
void require_cuda_driver();

}  // namespace fedreco
