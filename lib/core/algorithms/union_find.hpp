#pragma once

#include "core/atomics.hpp"

namespace fedreco {

/// Disjoint sets that many threads may join at once. The root of a set is its smallest index, whatever the order of the
/// threads. At the start, the parent of every index must be itself or a smaller index.
struct UnionFind {
  std::span<std::int32_t> parents;

  /// The root of the index's set. It is final only after a barrier that follows the last `unite`.
  [[nodiscard]] KOKKOS_FUNCTION std::int32_t find(std::int32_t index) const {
    std::int32_t parent = load_relaxed(parents[index]);
    while (parent != index) {
      const std::int32_t grandparent = load_relaxed(parents[parent]);
      // A parent can only become smaller, so a late shortcut cannot undo a better one.
      if (grandparent != parent) atomic::lower_to(parents[index], grandparent);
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
      if (atomic::replace(parents[higher], higher, a < b ? a : b)) return;
    }
  }

  /// Points an index straight at its root.
  KOKKOS_FUNCTION void flatten(std::int32_t index) const { atomic::lower_to(parents[index], find(index)); }
};

}  // namespace fedreco
