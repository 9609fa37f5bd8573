#pragma once

#include "core/view.hpp"
#include "ecal/calibration.hpp"

namespace fedreco::ecal {

template <class T>
using DeviceTable = DeviceView<const T>;

/// The calibration in device memory. Kernels take it by value.
struct Calibration : CalibrationOf<DeviceTable> {
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const Part& part_of(std::uint32_t crystal) const {
    return parts(crystal < barrel_count ? 0 : 1);
  }
};

}  // namespace fedreco::ecal
