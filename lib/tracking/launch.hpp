#pragma once

// The ways in which the tracking kernels are laid over their work.

#include "core/host_chunks.hpp"
#include "core/workspace.hpp"
#include "tracking/nodes.hpp"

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

template <class Kernel>
struct RunInThreads {
  Kernel kernel;

  KOKKOS_FUNCTION void operator()(int row) const { kernel.template run<float>(row); }
};

/// Calls `kernel.run<Float>(first)` so that each row is done once: a thread for each, or a vector of them at a time.
template <class Kernel>
void for_each_batch(const char* label, const ExecSpace& exec, std::size_t rows, const Kernel& kernel,
                    const Workspace& workspace) {
  if (workspace.schedule() == Schedule::teams) {
    launch(label, range(exec, rows), RunInThreads<Kernel>{kernel});
  } else if constexpr (!on_gpu) {
    const int size = static_cast<int>(rows);
    launch(label, range(exec, (rows + lanes::width - 1) / lanes::width), [=](int batch) {
      const int first = batch * lanes::width;
      if (first + lanes::width <= size) {
        run_in_lanes(kernel, first);
      } else {
        for (int row = first; row < size; ++row) kernel.template run<float>(row);
      }
    });
  }
}

struct EveryRow {
  constexpr bool operator()(int /*row*/) const { return true; }
};

/// A pass over a block's rows: `work(row)` for those that are wanted, which it may change for that row alone.
/// `rows` has `count`, and `of_event(event)` for the host.
template <class Rows, class Work, class IsWanted = EveryRow>
struct Pass {
  const char* label;
  Rows rows;
  Work work;
  IsWanted is_wanted{};

  KOKKOS_FUNCTION void operator()(int row) const {
    if (is_wanted(row)) work(row);
  }

  /// It finds the wanted rows for many at once, since a CPU cannot predict them.
  void run_on(int event) const {
    const Stretch own = rows.of_event(event);
    if constexpr (std::is_same_v<IsWanted, EveryRow>) {
      for (int row = own.begin; row < own.end; ++row) work(row);
    } else {
      for (int first = own.begin; first < own.end; first += 64) {
        std::uint64_t wanted = 0;
        for (int i = std::min(first + 64, own.end) - 1; i >= first; --i) wanted = 2 * wanted + (is_wanted(i) ? 1 : 0);
        for (; wanted != 0; wanted &= wanted - 1) work(first + std::countr_zero(wanted));
      }
    }
  }
};

template <class Rows, class Work, class IsWanted = EveryRow>
Pass<Rows, Work, IsWanted> pass(const char* label, Rows rows, Work work, IsWanted is_wanted = {}) {
  return {label, rows, work, is_wanted};
}

/// The passes in turn. On the team schedule each is a launch with a thread for each row. On the lane schedule a thread
/// takes an event through all of them, so that its data stay in the cache.
template <class... Passes>
void run_passes(const char* label, const ExecSpace& exec, std::size_t events, const Workspace& workspace,
                const Passes&... passes) {
  if (workspace.schedule() == Schedule::teams) {
    (launch(passes.label, range(exec, passes.rows.count), passes), ...);
  } else {
    for_each_host_chunk(label, exec, events, 1, [&](std::size_t event, std::size_t /*count*/) {
      (passes.run_on(static_cast<int>(event)), ...);
    });
  }
}

}  // namespace fedreco::tracking
