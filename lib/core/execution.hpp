#pragma once

#include <Kokkos_Core.hpp>
#include <span>

namespace fedreco {

using ExecSpace = Kokkos::DefaultExecutionSpace;
using DeviceSpace = ExecSpace::memory_space;
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
using TeamPolicy = Kokkos::TeamPolicy<ExecSpace>;
using Team = TeamPolicy::member_type;

inline constexpr bool on_gpu = !std::is_same_v<DeviceSpace, Kokkos::HostSpace>;

inline bool is_one_thread(const ExecSpace& exec) { return !on_gpu && exec.concurrency() == 1; }

/// Keeps a functor of 512 bytes or more out of CUDA's constant memory, whose use makes launches wait for each other.
template <class Policy>
auto light(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// The indices from 0 up to `count`.
inline auto range(const ExecSpace& exec, std::size_t count) {
  return light(Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<int>>(exec, 0, static_cast<int>(count)));
}

/// The team shares the indices, and then waits for all its threads.
template <class Function>
KOKKOS_FORCEINLINE_FUNCTION void team_for(const Team& team, int begin, int end, Function function) {
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, begin, end), function);
  team.team_barrier();
}

template <class Space, class T>
KOKKOS_INLINE_FUNCTION auto as_view(std::span<T> values) {
  return Kokkos::View<T*, Space, Kokkos::MemoryUnmanaged>(values.data(), values.size());
}

/// What to ask for in a team policy, for each take_scratch of that many values.
template <class T>
constexpr std::size_t scratch_bytes_for(std::size_t count) {
  return count * sizeof(T) + alignof(T);
}

/// The same uninitialised memory for every thread of the team.
template <class T>
KOKKOS_INLINE_FUNCTION std::span<T> take_scratch(const Team& team, std::size_t count) {
  return {static_cast<T*>(team.team_scratch(0).get_shmem_aligned(count * sizeof(T), alignof(T))), count};
}

}  // namespace fedreco
