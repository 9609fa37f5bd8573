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

/// The team's threads share the indices among them. It ends with a barrier.
template <class Function>
KOKKOS_FORCEINLINE_FUNCTION void team_for(const Team& team, int begin, int end, Function function) {
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, begin, end), function);
  team.team_barrier();
}

/// Returns the sum of `own` over the team's earlier threads, and its sum over all threads. It also acts as a barrier.
KOKKOS_INLINE_FUNCTION Kokkos::pair<int, int> team_sums(const Team& team, int own) {
  const int before = team.team_scan(own);
  int total = before + own;
  team.team_broadcast(total, team.team_size() - 1);
  return {before, total};
}

/// An exclusive scan by one team. For each i below `size` it calls `visit(i, before)`, where `before` is the sum of
/// `count_of` over the earlier indices. It returns the total. Each thread takes one run of indices, so the team
/// synchronises once; Kokkos's own scan would do so after every few indices.
template <class CountOf, class Visit>
KOKKOS_FORCEINLINE_FUNCTION int team_enumerate(const Team& team, int size, CountOf count_of, Visit visit) {
  if (!on_gpu && team.team_size() == 1) {
    int before = 0;
    for (int i = 0; i < size; ++i) {
      const int count = count_of(i);
      visit(i, before);
      before += count;
    }
    return before;
  }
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

/// Calls `put(i, place)` for each chosen i below `size`, where the places count from 0, and returns their number. One
/// thread on a CPU calls it for the others too, because it could not predict the branch. So the next chosen one must
/// overwrite what `put` writes, and there must be room for one more.
template <class IsChosen, class Put>
KOKKOS_FORCEINLINE_FUNCTION int team_select(const Team& team, int size, IsChosen is_chosen, Put put) {
  const bool is_alone = !on_gpu && team.team_size() == 1;
  return team_enumerate(
      team, size, [&](int i) { return static_cast<int>(is_chosen(i)); },
      [&](int i, int place) {
        if (is_alone || is_chosen(i)) put(i, place);
      });
}

/// The scratch memory that a team policy must ask for, for one call of take_scratch with that many values.
template <class T>
constexpr std::size_t scratch_bytes_for(std::size_t count) {
  return count * sizeof(T) + alignof(T);
}

/// Uninitialised scratch memory, which all threads of the team share.
template <class T>
KOKKOS_INLINE_FUNCTION std::span<T> take_scratch(const Team& team, std::size_t count) {
  return {static_cast<T*>(team.team_scratch(0).get_shmem_aligned(count * sizeof(T), alignof(T))), count};
}

}  // namespace fedreco
