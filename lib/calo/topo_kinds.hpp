#pragma once

#include <algorithm>

#include "calo/topology.hpp"
#include "core/atomics.hpp"
#include "core/device.hpp"

namespace fedreco::calo {

/// On a GPU, the four octets of a warp keep in step only if their topological clusters take similar work. So those are
/// sorted into kinds, by their seeds and tiles. The last kind has many seeds, and a whole warp takes each of those.
struct TopoKinds {
  static constexpr int count = 32;
  static constexpr int most_for_an_octet = 3;

  struct alignas(8) Entry {
    std::int32_t event;
    std::int32_t index;
  };

  DeviceView<const std::int32_t> totals;  ///< By kind: how many there are, and so how many its list has room for.
  DeviceView<std::int32_t> sizes;         ///< By kind: how many are listed.
  DeviceView<Entry> entries;              ///< The lists, end to end. The order within one does not affect any result.

  static constexpr int kind_of(const Topo& topo) {
    if (topo.seeds > most_for_an_octet) return count - 1;
    return 10 * (topo.seeds - 1) + std::min(topo.tiles(), 9);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Entry& at(int kind, int i) const {
    for (int before = 0; before < kind; ++before) i += totals(before);
    return entries(i);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(int kind, Entry entry) const {
    store_wide<8>(at(kind, atomic::fetch_add(sizes(kind), 1)), entry);
  }
};

}  // namespace fedreco::calo
