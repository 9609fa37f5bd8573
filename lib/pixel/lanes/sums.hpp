#pragma once

// Each cluster's charge, size and bounds, for the lane schedule.

#include <algorithm>
#include <limits>
#include <utility>

#include "pixel/lanes/labeller.hpp"
#include "pixel/lanes/unpacker.hpp"

namespace fedreco::pixel {

/// Indexed by digi. A cluster's values end up at its root. Each list has room for a vector past its end.
struct ClusterSums {
  std::uint32_t* charges;
  std::uint32_t* sizes;
  std::int32_t* boxes;
};

namespace lane_sums {

using lanes::Ints;

/// The lanes that are summed in registers. With AVX2, a group of eight costs more in shuffles than it saves.
constexpr int group = lanes::width > 8 ? 8 : std::min(lanes::width, 4);

// Four fields share one integer, so that one addition over a group of lanes gives them all: the electrons, the number
// of digis, a bit for each lane, and a flag for the root.
constexpr int count_shift = 19;
constexpr int lanes_shift = 23;
constexpr std::int32_t root_flag = std::numeric_limits<std::int32_t>::min();

struct Share {
  Ints parent;
  Ints sum;
  Ints box;

  template <int Flip>
  [[nodiscard]] Share swapped() const {
    return {lanes::swap_lanes<Flip>(parent), lanes::swap_lanes<Flip>(sum), lanes::swap_lanes<Flip>(box)};
  }

  void add_siblings(const Share& other) {
    const Ints same = parent == other.parent;
    sum += other.sum & same;
    box = lanes::max_bytes(box, other.box & same);
  }
};

/// Gives each lane the total of the lanes in its group that have its parent.
template <int... Flip>
Share total_of_siblings(const Share& own, std::integer_sequence<int, Flip...> /*flips*/) {
  // Each swap is done in two steps. The step across the middle of the vector is slow, and this way it is done only
  // once.
  Share total = own;
  (total.add_siblings(own.swapped<(Flip + 1) & 4>().template swapped<(Flip + 1) & 3>()), ...);
  return total;
}

}  // namespace lane_sums

/// Most clusters lie within one vector, and are summed in registers. Only the parts that lie apart from their root are
/// added to it in memory.
inline void sum_clusters(DigiLists digis, int size, const LaneLabeller& labeller, const std::int32_t* parents,
                         ClusterSums sums) {
  using namespace lanes;
  using namespace lane_sums;
  const Ints lane_bit = broadcast(1 << lanes_shift) << (count_from(0) % group);
  const Ints earlier_lanes = lane_bit - (1 << lanes_shift);
  std::int32_t* apart = digis.work;
  int count = 0;
  for (int i = 0; i < size; i += width) {
    const Ints index = count_from(i);
    const Ints key = load(digis.keys + i);
    const Ints parent = load(parents + i) | (index >= size);
    const Share own{
        parent, electrons_of(load(digis.signals + i)) | 1 << count_shift | lane_bit | ((parent == index) & root_flag),
        make_box(row_of(key), row_of(key), col_of(key))};
    const Share total = total_of_siblings(own, std::make_integer_sequence<int, group - 1>());
    store(sums.charges + i, total.sum & ((1 << count_shift) - 1));
    store(sums.sizes + i, total.sum >> count_shift & 0xF);
    store(sums.boxes + i, total.box);
    count = append(apart, count, index, bits(((total.sum & (earlier_lanes | root_flag)) == 0) & (index < size)));
  }
  for (int k = 0; k < count; ++k) {
    const int i = apart[k];
    const int root = labeller.root_of(parents[i]);
    sums.charges[root] = add_charge(sums.charges[root], sums.charges[i]);
    sums.sizes[root] += sums.sizes[i];
    sums.boxes[root] = max_bytes(sums.boxes[root], sums.boxes[i]);
  }
}

}  // namespace fedreco::pixel
