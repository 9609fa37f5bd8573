#pragma once

#include "core/execution.hpp"

namespace fedreco {

/// A GPU has atomics for 32 and 64 bits. Kokkos takes a spin lock for any other size.
template <class T>
concept AtomicWord = std::is_integral_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// Loads a word that other threads may be writing. Kokkos 4 would make a compare-and-swap loop of each such load or
/// store.
template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION T load_relaxed(const T& source) {
#ifdef __CUDA_ARCH__
  return *static_cast<const volatile T*>(&source);
#else
  return __atomic_load_n(&source, __ATOMIC_RELAXED);
#endif
}

template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(T& target, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(&target) = value;
#else
  __atomic_store_n(&target, value, __ATOMIC_RELAXED);
#endif
}

/// Kokkos's atomics, restricted to 32 and 64 bits.
namespace atomic {

template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION void increment(T& target) {
  Kokkos::atomic_inc(&target);
}

template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION T fetch_add(T& target, std::type_identity_t<T> value) {
  return Kokkos::atomic_fetch_add(&target, value);
}

template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION void set_bits(T& target, std::type_identity_t<T> bits) {
  Kokkos::atomic_or(&target, bits);
}

template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION void lower_to(T& target, std::type_identity_t<T> value) {
  Kokkos::atomic_min(&target, value);
}

template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION void raise_to(T& target, std::type_identity_t<T> value) {
  Kokkos::atomic_max(&target, value);
}

/// False if the target did not hold `expected`, and so is unchanged.
template <AtomicWord T>
KOKKOS_FORCEINLINE_FUNCTION bool replace(T& target, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return Kokkos::atomic_compare_exchange(&target, expected, value) == expected;
}

}  // namespace atomic

/// Atomic operations that become plain ones when the kernel has only one thread. On a CPU an atomic waits for every
/// earlier load, so cache misses cannot overlap.
class Atomics {
 public:
  explicit Atomics(const ExecSpace& exec) : is_alone_(is_one_thread(exec)) {}
  /// For memory that only this team touches.
  KOKKOS_FUNCTION explicit Atomics(const Team& team) : is_alone_(team.team_size() == 1) {}

  [[nodiscard]] KOKKOS_FUNCTION bool is_alone() const { return !on_gpu && is_alone_; }

  /// Returns the old value.
  template <AtomicWord T>
  KOKKOS_FUNCTION T add(T& target, std::type_identity_t<T> value) const {
    if (!is_alone()) return atomic::fetch_add(target, value);
    return (target += value) - value;
  }

  /// Returns the old value. If the exchange is not wanted, it changes nothing and returns 0. One thread needs no branch
  /// for that.
  template <AtomicWord T>
  KOKKOS_FUNCTION T exchange(T& target, std::type_identity_t<T> value, bool is_wanted = true) const {
    if (!is_alone()) return is_wanted ? Kokkos::atomic_exchange(&target, value) : 0;
    const T mask = -static_cast<T>(is_wanted);
    const T old = target;
    target = old ^ ((old ^ value) & mask);
    return old & mask;
  }

  /// The target must not be negative.
  template <AtomicWord T>
  KOKKOS_FUNCTION void raise_to(T& target, std::type_identity_t<T> value) const {
    if (is_alone()) {
      target = target < value ? value : target;
    } else if (value > 0) {
      atomic::raise_to(target, value);
    }
  }

 private:
  bool is_alone_;
};

}  // namespace fedreco
