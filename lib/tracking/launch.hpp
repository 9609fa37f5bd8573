#pragma once

// How the tracking kernels share their rows among threads and SIMD lanes.

#include "core/host_chunks.hpp"
#include "core/workspace.hpp"
#include "tracking/nodes.hpp"

namespace fedreco::tracking {

inline constexpr int gpu_team = 128;

/// A binary search: the first index in [low, high) for which `is_before` is false, or `high` if there is none.
template <class IsBefore>
KOKKOS_INLINE_FUNCTION int first_not_before(int low, int high, IsBefore is_before) {
  int size = high - low;
  for (; size > 1; size -= size / 2) low += is_before(low + size / 2) ? size / 2 : 0;
  return size == 1 && is_before(low) ? low + 1 : low;
}

/// Reads a column's value in row `first` if T is a number, or one row per lane from there on if T is a vector.
template <class T, class Stored>
KOKKOS_FORCEINLINE_FUNCTION T load_rows(const DeviceView<Stored>& column, std::size_t first) {
  const std::span<Stored> from = span_of(column, first, width_of<T>);
  return from_lanes<T>([&](int lane) { return from[lane]; });
}

template <class T, class Stored>
KOKKOS_FORCEINLINE_FUNCTION void store_rows(const DeviceView<Stored>& column, std::size_t first, T values) {
  const std::span<Stored> to = span_of(column, first, width_of<T>);
  for (int lane = 0; lane < width_of<T>; ++lane) to[lane] = static_cast<Stored>(in_lane(values, lane));
}

/// Everything is inlined here, because SIMD vectors would otherwise pass through memory from function to function.
template <class Kernel>
FEDRECO_FLATTEN void run_in_lanes(const Kernel& kernel, int first) {
  kernel.template run<std::conditional_t<on_gpu, float, lanes::Floats>>(first);
}

template <class Kernel>
struct RunInThreads {
  Kernel kernel;

  KOKKOS_FUNCTION void operator()(int row) const { kernel.template run<float>(row); }
};

/// Calls `kernel.run<Float>(first)` so that each row is done once. The team schedule has a thread per row, and the
/// lane schedule takes a SIMD vector of rows per call.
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

/// A pass over a block's rows. It calls `work(row)` if `is_wanted(row)`, and `work` must not change whether any other
/// row is wanted. `rows` has a `count`, and `of_event(event)` for the lane schedule.
template <class Rows, class Work, class IsWanted = EveryRow>
struct Pass {
  const char* label;
  Rows rows;
  Work work;
  IsWanted is_wanted{};

  KOKKOS_FUNCTION void operator()(int row) const {
    if (is_wanted(row)) work(row);
  }

  /// Tests 64 rows at a time before it works on any, because a CPU would mispredict a branch per row.
  void run_on(int event) const {
    const IndexRange own = rows.of_event(event);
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

/// Runs the passes in order. On the team schedule each pass is a launch with a thread per row. On the lane schedule one
/// thread takes an event through all passes, so that the event's data stay in the cache.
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
