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

template <class Kernel>
concept HasFinish = requires(const Kernel& kernel) {
  kernel.template finish<float>(0);
};

/// Everything is inlined here, because SIMD vectors would otherwise pass through memory from function to function.
template <class Float, class Kernel>
FEDRECO_FLATTEN KOKKOS_FUNCTION void run_batches(const Kernel& kernel, int begin, int end) {
  for (int first = begin; first < end; first += width_of<Float>) kernel.template run<Float>(first);
  if constexpr (HasFinish<Kernel>) {
    for (int first = begin; first < end; first += width_of<Float>) kernel.template finish<Float>(first);
  }
}

template <class Kernel>
struct RunInThreads {
  Kernel kernel;

  KOKKOS_FUNCTION void operator()(int row) const { run_batches<float>(kernel, row, row + 1); }
};

/// Calls `kernel.run<Float>(first)` and later any `kernel.finish<Float>(first)`, so that each row is done once. The
/// team schedule has a thread per row, and the lane schedule takes a SIMD vector of rows per call. `finish` is for the
/// last operations, which each wait for the one before. In a short loop of their own, a CPU overlaps those of several
/// vectors.
template <class Kernel>
void for_each_batch(const char* label, const ExecSpace& exec, std::size_t rows, const Kernel& kernel,
                    const Workspace& workspace) {
  if (workspace.schedule() == Schedule::teams) {
    launch(label, range(exec, rows), RunInThreads<Kernel>{kernel});
  } else if constexpr (!on_gpu) {
    constexpr std::size_t chunk = 256;
    for_each_host_chunk(label, exec, rows, chunk, [&](std::size_t first, std::size_t count) {
      const auto whole_end = static_cast<int>(first + count - count % lanes::width);
      run_batches<lanes::Floats>(kernel, static_cast<int>(first), whole_end);
      run_batches<float>(kernel, whole_end, static_cast<int>(first + count));
    });
  }
}

}  // namespace fedreco::tracking
