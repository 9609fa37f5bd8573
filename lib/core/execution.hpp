#pragma once

#include "core/view.hpp"

namespace fedreco {

using TeamPolicy = Kokkos::TeamPolicy<ExecSpace>;
using Team = TeamPolicy::member_type;

inline bool is_one_thread(const ExecSpace& exec) { return !on_gpu && exec.concurrency() == 1; }

/// The indices from 0 up to `count`.
inline auto range(const ExecSpace& exec, std::size_t count) {
  return Kokkos::RangePolicy<ExecSpace, Kokkos::IndexType<int>>(exec, 0, static_cast<int>(count));
}

/// The team shares the indices, and then waits for all its threads.
template <class Function>
KOKKOS_FORCEINLINE_FUNCTION void team_for(const Team& team, int begin, int end, Function function) {
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, begin, end), function);
  team.team_barrier();
}

/// The sum of `own` over the team's earlier threads, and over all. It is a barrier too.
KOKKOS_INLINE_FUNCTION Kokkos::pair<int, int> team_sums(const Team& team, int own) {
  const int before = team.team_scan(own);
  int total = before + own;
  team.team_broadcast(total, team.team_size() - 1);
  return {before, total};
}

/// Calls `visit(i, before)` with the sum of `count_of` over the indices before each i below `size`, and returns the sum
/// over all. Each thread takes one stretch, so the team meets once, where Kokkos's scan would for every few indices.
template <class CountOf, class Visit>
KOKKOS_FORCEINLINE_FUNCTION int team_enumerate(const Team& team, int size, CountOf count_of, Visit visit) {
  // An odd length spreads the threads over the banks of a GPU's scratch memory.
  const int length = ((size + team.team_size() - 1) / team.team_size()) | 1;
  const int begin = team.team_rank() * length;
  const int end = Kokkos::min(begin + length, size);
  int own = 0;
  for (int i = begin; i < end; ++i) own += count_of(i);
  const Kokkos::pair<int, int> sums = team_sums(team, own);
  for (int i = begin, before = sums.first; i < end; ++i) {
    const int count = count_of(i);
    visit(i, before);
    before += count;
  }
  team.team_barrier();
  return sums.second;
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
