#pragma once

// A stable sort of indices by one team. It compares the top bytes of the keys, mapped to unsigned numbers that have the
// same order. The result is the same for every team size and back end. -0 comes before +0. A negative NaN comes first
// and a positive NaN last.

#include <cstdint>
#include <type_traits>

#include "core/workspace.hpp"

namespace fedreco {
namespace radix {

/// The key's top bytes, as a number that rises with it.
template <int TopBytes, class Key>
KOKKOS_INLINE_FUNCTION auto ordinal(Key key) {
  static_assert(TopBytes >= 1 && TopBytes <= sizeof(Key));
  using Bits = std::make_unsigned_t<std::conditional_t<std::is_same_v<Key, float>, std::int32_t, Key>>;
  constexpr auto sign = static_cast<Bits>(Bits{1} << (8 * sizeof(Key) - 1));
  auto bits = Kokkos::bit_cast<Bits>(key);
  if constexpr (std::is_floating_point_v<Key>) {
    bits = (bits & sign) != 0 ? ~bits : bits | sign;
  } else if constexpr (std::is_signed_v<Key>) {
    bits ^= sign;
  }
  return static_cast<Bits>(bits >> 8 * (sizeof(Key) - TopBytes));
}

/// Every thread has a counter for each value of a digit. Only a team of one thread has room for 256 counters.
constexpr int digit_bits(int team_size) { return team_size == 1 ? 8 : 4; }
constexpr int counters(int team_size) { return team_size << digit_bits(team_size); }

/// One pass of the sort. Each thread takes one run of the input. The counters are ordered by digit and then by thread,
/// so one scan of them tells every thread where to write. That needs no atomics, and equal keys stay in order.
template <class IndexAt, class DigitOf, class Index>
KOKKOS_FORCEINLINE_FUNCTION void pass(const Team& team, IndexAt index_at, DigitOf digit_of, std::span<Index> sorted,
                                      std::span<std::uint32_t> counts) {
  const int threads = team.team_size();
  const int thread = team.team_rank();
  const std::size_t begin = sorted.size() * thread / threads;
  const std::size_t end = sorted.size() * (thread + 1) / threads;
  const auto counter_of = [&](Index index) -> std::uint32_t& { return counts[digit_of(index) * threads + thread]; };
  for (std::size_t k = thread; k < counts.size(); k += threads) counts[k] = 0;
  for (std::size_t i = begin; i < end; ++i) ++counter_of(index_at(i));
  team.team_barrier();
  team_enumerate(
      team, static_cast<int>(counts.size()), [&](int k) { return static_cast<int>(counts[k]); },
      [&](int k, int before) { counts[k] = before; });
  for (std::size_t i = begin; i < end; ++i) {
    const Index index = index_at(i);
    sorted[counter_of(index)++] = index;
  }
  team.team_barrier();
}

}  // namespace radix

/// The policy with the scratch memory for one call of radix_sort in each team.
inline TeamPolicy with_radix_scratch(TeamPolicy policy) {
  policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes_for<std::uint32_t>(radix::counters(policy.team_size()))));
  return policy;
}

/// Fills `order` with the indices of the keys, by rising top bytes. Keys are integers or floats. `order` and `spare`
/// are as long as `keys`, and Index must hold every index. All threads of the team call it; it ends with a barrier.
///
/// For a team of one thread, it returns where the indices of each value of the top byte end. For others it returns
/// none.
template <int TopBytes, class Key, class Index>
KOKKOS_FORCEINLINE_FUNCTION std::span<const std::uint32_t> radix_sort(const Team& team, std::span<const Key> keys,
                                                                      std::span<Index> order, std::span<Index> spare) {
  const auto counts = take_scratch<std::uint32_t>(team, radix::counters(team.team_size()));
  const int bits = radix::digit_bits(team.team_size());
  const int passes = 8 * TopBytes / bits;
  for (int pass = 0; pass < passes; ++pass) {
    const bool into_order = (passes - pass) % 2 == 1;
    const Index* from = into_order ? spare.data() : order.data();
    radix::pass(
        team, [=](std::size_t i) { return pass == 0 ? static_cast<Index>(i) : from[i]; },
        [=](Index i) {
          return static_cast<int>(radix::ordinal<TopBytes>(keys[i]) >> pass * bits & ((1U << bits) - 1));
        },
        into_order ? order : spare, counts);
  }
  return counts.first(team.team_size() == 1 ? counts.size() : 0);
}

template <int TopBytes, class Index, class Key>
struct SegmentSort {
  DeviceView<const Key> keys;
  DeviceView<const std::int64_t> offsets;
  DeviceView<Index> order;
  DeviceView<Index> spare;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const std::size_t first = offsets(team.league_rank());
    const std::size_t size = offsets(team.league_rank() + 1) - first;
    radix_sort<TopBytes>(team, span_of(keys, first, size), span_of(order, first, size), span_of(spare, first, size));
  }
};

/// Sorts many segments, a team for each. Segment i has the keys from offsets[i] to offsets[i + 1], and its indices
/// count from its own start.
template <int TopBytes, class Index, class Key>
DeviceView<const Index> radix_sort_segments(const char* label, const ExecSpace& exec, DeviceView<const Key> keys,
                                            DeviceView<const std::int64_t> offsets, Workspace& workspace) {
  constexpr int gpu_team = 128;
  const DeviceView<Index> order = workspace.take<Index>(keys.size());
  launch(label, with_radix_scratch(workspace.teams(exec, offsets.size() - 1, gpu_team)),
         SegmentSort<TopBytes, Index, Key>{keys, offsets, order, workspace.take<Index>(keys.size())});
  return order;
}

}  // namespace fedreco
