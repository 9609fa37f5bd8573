#pragma once

#include "core/host_chunks.hpp"
#include "core/workspace.hpp"

namespace fedreco {

template <class T>
struct Offsets {
  std::span<const T> starts;  ///< In device memory: the sum of the counts before each index, then the total.
  T total;
};

/// The middle of "count, scan, fill": sums `count_of(i)` for i below `size`, and waits for the total.
/// T is an integer, or a struct of them with += that is zero when value-initialised.
template <class T, class CountOf>
Offsets<T> scan_counts(const char* label, const ExecSpace& exec, std::size_t size, CountOf count_of,
                       Workspace& workspace) {
  const std::span<T> starts = workspace.take<T>(size + 1);
  const int last = static_cast<int>(size);
  const auto add = KOKKOS_LAMBDA(int i, T& sum, bool is_final) {
    if (is_final) starts[i] = sum;
    if (i < last) sum += count_of(i);
  };
  if (is_one_thread(exec)) {
    // Kokkos would count everything twice.
    for_each_host_chunk(label, exec, 1, 1, [&](std::size_t /*first*/, std::size_t /*count*/) {
      T sum{};
      for (int i = 0; i <= last; ++i) add(i, sum, true);
    });
  } else {
    Kokkos::parallel_scan(label, range(exec, size + 1), add);
  }
  const std::span<const T> total = workspace.to_host<T>(exec, starts.last(1));
  exec.fence(label);
  return {starts, total[0]};
}

}  // namespace fedreco
