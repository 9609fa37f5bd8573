#pragma once

// The ways in which the tracking kernels are laid over their work.

#include "core/workspace.hpp"
#include "tracking/batch.hpp"

namespace fedreco::tracking {

inline constexpr int gpu_team = 128;

/// The first index from `low` on for which `is_before` is false, or `high`.
template <class IsBefore>
KOKKOS_INLINE_FUNCTION int first_not_before(int low, int high, IsBefore is_before) {
  int size = high - low;
  for (; size > 1; size -= size / 2) low += is_before(low + size / 2) ? size / 2 : 0;
  return size == 1 && is_before(low) ? low + 1 : low;
}

/// In one piece of code, or vectors would pass through memory between its functions.
template <class Kernel>
[[gnu::flatten]] void run_in_lanes(const Kernel& kernel, int first) {
  kernel.template run<std::conditional_t<on_gpu, float, lanes::Floats>>(first);
}

/// Calls `kernel.run<Float>(first)` so that each row is done once: a thread for each, or a vector of them at a time.
template <class Kernel>
void for_each_batch(const char* label, const ExecSpace& exec, std::size_t rows, const Kernel& kernel,
                    const Workspace& workspace) {
  if (workspace.schedule() == Schedule::teams) {
    Kokkos::parallel_for(
        label, range(exec, rows), KOKKOS_LAMBDA(int row) { kernel.template run<float>(row); });
  } else if constexpr (!on_gpu) {
    const int size = static_cast<int>(rows);
    Kokkos::parallel_for(label, range(exec, (rows + lanes::width - 1) / lanes::width), [=](int batch) {
      const int first = batch * lanes::width;
      if (first + lanes::width <= size) {
        run_in_lanes(kernel, first);
      } else {
        for (int row = first; row < size; ++row) kernel.template run<float>(row);
      }
    });
  }
}

/// A team_for over the indices that are wanted; `work(i)` may change that for i alone. A lone thread finds them for
/// many indices at once, since a CPU cannot predict them.
template <class IsWanted, class Work>
KOKKOS_FORCEINLINE_FUNCTION void team_for_where(const Team& team, int begin, int end, IsWanted is_wanted, Work work) {
  if constexpr (!on_gpu) {
    if (team.team_size() == 1) {
      for (int first = begin; first < end; first += 64) {
        std::uint64_t wanted = 0;
        for (int i = std::min(first + 64, end) - 1; i >= first; --i) wanted = 2 * wanted + (is_wanted(i) ? 1 : 0);
        for (; wanted != 0; wanted &= wanted - 1) work(first + std::countr_zero(wanted));
      }
      return;
    }
  }
  team_for(team, begin, end, [&](int i) {
    if (is_wanted(i)) work(i);
  });
}

}  // namespace fedreco::tracking
