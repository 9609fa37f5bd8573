#pragma once

// Every kernel is launched through this file. scripts/ci/check-kernels.py enforces that.

#include <mutex>

#include "core/runtime/gpu.hpp"

namespace fedreco {
namespace detail {

/// On a GPU, Kokkos stores each kernel's attributes in a table without a lock, and does not check whether the kernel
/// started. This adds both. `Start` is a different type for each kernel, so each kernel has its own mutex.
template <class Start>
void checked(const char* label, Start start) {
  if constexpr (on_gpu) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    start();
    check_launch(label);
  } else {
    start();
  }
}

/// Keeps a functor of 512 bytes or more out of CUDA's constant memory, whose use makes launches wait for each other.
template <class Policy>
auto light(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

}  // namespace detail

/// Kokkos::parallel_for. The label is a literal that starts with "fedreco::" and names the step.
template <class Policy, class Kernel>
void launch(const char* label, const Policy& policy, const Kernel& kernel) {
  detail::checked(label, [&] { Kokkos::parallel_for(label, detail::light(policy), kernel); });
}

/// Kokkos::parallel_scan.
template <class Policy, class Kernel>
void launch_scan(const char* label, const Policy& policy, const Kernel& kernel) {
  detail::checked(label, [&] { Kokkos::parallel_scan(label, detail::light(policy), kernel); });
}

template <class T>
struct Fill {
  DeviceView<T> values;
  T value;

  KOKKOS_FUNCTION void operator()(std::size_t i) const { values(i) = value; }
};

template <class T>
void fill(const char* label, const ExecSpace& exec, DeviceView<T> values, std::type_identity_t<T> value) {
  launch(label, Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<std::size_t>>(exec, 0, values.size()),
         Fill<T>{values, value});
}

}  // namespace fedreco
