#pragma once

#include "core/host_chunks.hpp"
#include "core/workspace.hpp"

namespace fedreco {

template <class T>
struct Offsets {
  DeviceView<const T> starts;  ///< In device memory: the sum of the counts before each index, then the total.
  T total;
};

/// Offsets whose scan may still be running. `total` points into pinned memory, and may be read after the next wait.
template <class T>
struct PendingOffsets {
  DeviceView<const T> starts;
  const T* total;
};

template <class T, class CountOf>
struct AddCounts {
  using value_type = T;
  CountOf count_of;
  DeviceView<T> starts;
  T* total;

  KOKKOS_FUNCTION void operator()(int i, T& sum, bool is_final) const {
    if (is_final) starts(i) = sum;
    if (i + 1 < static_cast<int>(starts.size())) {
      sum += count_of(i);
    } else if (is_final) {
      *total = sum;
    }
  }
};

/// Starts an exclusive scan of `count_of(i)`, for i below `size`. T is an integer, or a struct of integers that has +=
/// and is zero when value-initialised.
template <class T, class CountOf>
PendingOffsets<T> start_scan(const char* label, const ExecSpace& exec, std::size_t size, CountOf count_of,
                             Workspace& workspace) {
  const AddCounts<T, CountOf> add{count_of, workspace.take<T>(size + 1), workspace.take_pinned<T>()};
  if (is_one_thread(exec)) {
    // Kokkos's scan would call count_of twice for each index.
    for_each_host_chunk(label, exec, 1, 1, [&](std::size_t /*first*/, std::size_t /*count*/) {
      T sum{};
      for (int i = 0; i <= static_cast<int>(size); ++i) add(i, sum, true);
    });
  } else {
    launch_scan(label, range(exec, size + 1), add);
  }
  return {add.starts, add.total};
}

/// The middle step of "count, scan, fill". It is start_scan, followed by a wait for the total.
template <class T, class CountOf>
Offsets<T> scan_counts(const char* label, const ExecSpace& exec, std::size_t size, CountOf count_of,
                       Workspace& workspace) {
  const PendingOffsets<T> pending = start_scan<T>(label, exec, size, count_of, workspace);
  workspace.wait(label, exec);
  return {pending.starts, *pending.total};
}

}  // namespace fedreco
