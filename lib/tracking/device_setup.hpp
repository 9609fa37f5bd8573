#pragma once

#include "core/workspace.hpp"
#include "tracking/setup.hpp"

namespace fedreco::tracking {

/// The Setup and the geometry in device memory. A kernel reads `setup->config` and `setup.frames(module)`.
/// A block without events reads neither, so its Views may be empty.
struct DeviceSetup {
  DeviceView<const Setup> values;        ///< Has one element.
  DeviceView<const FrameValues> frames;  ///< By module.

  KOKKOS_FORCEINLINE_FUNCTION const Setup& operator*() const { return values(0); }
  KOKKOS_FORCEINLINE_FUNCTION const Setup* operator->() const { return &values(0); }
};

/// Copies the conditions, which must be valid, and the job's keys into `memory`.
inline DeviceSetup upload_setup(const ExecSpace& exec, const Geometry& geometry, const Field& field,
                                const Config& config, Arena& memory) {
  return {make_resident(exec, memory, std::vector<Setup>(1, make_setup(geometry.layout(), field, config))),
          make_resident(exec, memory, make_frames(geometry))};
}

}  // namespace fedreco::tracking
