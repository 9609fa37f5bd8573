#pragma once

#include "core/execution.hpp"

namespace fedreco {

/// Disjoint sets that many threads may join at once. A set's root is its least index, whatever their order.
/// Every index starts as its own parent.
struct UnionFind {
  std::span<std::int32_t> parents;

  /// Final only after a barrier that follows the last `unite`.
  [[nodiscard]] KOKKOS_FUNCTION std::int32_t find(std::int32_t index) const {
    std::int32_t parent = Kokkos::atomic_load(&parents[index]);
    while (parent != index) {
      const std::int32_t grandparent = Kokkos::atomic_load(&parents[parent]);
      // Parents only ever fall, so a late shortcut cannot undo a better one.
      if (grandparent != parent) Kokkos::atomic_min(&parents[index], grandparent);
      index = parent;
      parent = grandparent;
    }
    return index;
  }

  KOKKOS_FUNCTION void unite(std::int32_t a, std::int32_t b) const {
    while (true) {
      a = find(a);
      b = find(b);
      if (a == b) return;
      const std::int32_t higher = a < b ? b : a;
      if (Kokkos::atomic_compare_exchange(&parents[higher], higher, a < b ? a : b) == higher) return;
    }
  }

  /// Points an index straight at its root.
  KOKKOS_FUNCTION void flatten(std::int32_t index) const { Kokkos::atomic_min(&parents[index], find(index)); }
};

}  // namespace fedreco
