#pragma once

#include "core/execution.hpp"

namespace fedreco {

/// Kokkos's atomics, or plain operations where a kernel has one thread. On a CPU an atomic waits for every earlier
/// load, and so keeps cache misses from overlapping.
class Atomics {
 public:
  explicit Atomics(const ExecSpace& exec) : is_alone_(is_one_thread(exec)) {}

  /// Returns the old value, as does `exchange`.
  template <class T>
  KOKKOS_FUNCTION T add(T& target, std::type_identity_t<T> value) const {
    if (!is_alone()) return Kokkos::atomic_fetch_add(&target, value);
    return (target += value) - value;
  }

  template <class T>
  KOKKOS_FUNCTION T exchange(T& target, std::type_identity_t<T> value) const {
    if (!is_alone()) return Kokkos::atomic_exchange(&target, value);
    const T old = target;
    target = value;
    return old;
  }

  template <class T>
  KOKKOS_FUNCTION void raise_to(T& target, std::type_identity_t<T> value) const {
    if (is_alone()) {
      target = target < value ? value : target;
    } else {
      Kokkos::atomic_max(&target, value);
    }
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION bool is_alone() const { return !on_gpu && is_alone_; }

  bool is_alone_;
};

}  // namespace fedreco
