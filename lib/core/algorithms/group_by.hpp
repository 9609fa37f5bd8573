#pragma once

#include "core/algorithms/radix_sort.hpp"
#include "core/atomics.hpp"

namespace fedreco {

/// The scratch memory that a team needs for each call of group_by.
constexpr std::size_t group_by_scratch_bytes(int team_size) {
  return scratch_bytes_for<std::uint32_t>(radix::counters(team_size));
}

/// Lists the places of the keys in `order`, by rising key and then by rising place. Those with the key k are from
/// starts[k] up to starts[k + 1], so `starts` has one more item than there can be keys. `spare` is as long as `order`.
/// All threads of the team call it; it ends with a barrier.
KOKKOS_INLINE_FUNCTION void group_by(const Team& team, std::span<const std::uint16_t> keys,
                                     std::span<std::int32_t> starts, std::span<std::int32_t> order,
                                     std::span<std::int32_t> spare) {
  const Atomics atomics(team);
  const int size = static_cast<int>(keys.size());
  team_for(team, 0, static_cast<int>(starts.size()), [&](int key) { starts[key] = 0; });
  team_for(team, 0, size, [&](int i) { atomics.add(starts[keys[i]], 1); });
  if (atomics.is_alone()) {
    for (std::int32_t end = 0; std::int32_t & start : starts) start = end += start;
    for (int i = size - 1; i >= 0; --i) order[--starts[keys[i]]] = i;
    return;
  }
  team_enumerate(
      team, static_cast<int>(starts.size()), [&](int key) { return starts[key]; },
      [&](int key, int before) { starts[key] = before; });
  radix_sort<2>(team, keys, order.first(size), spare.first(size));
}

}  // namespace fedreco
