#pragma once

// The track finder's copy of a block's hits. The copy is sorted by event, layer and azimuth bin, so that the hits in a
// window of azimuth are next to each other. A node is the index of a hit in this copy.

#include <algorithm>

#include "core/view.hpp"
#include "tracking/cuts.hpp"

namespace fedreco::tracking {

struct IndexRange {
  int begin;
  int end;

  [[nodiscard]] constexpr int size() const { return end - begin; }
};

/// What the steps after the doublets need of a hit. They visit the nodes nearly in order, which suits a cache.
template <class Float>
struct alignas(std::max<std::size_t>(32, alignof(Float))) NodeHit {
  Vec2<Float> xy;
  Float z;
  IntOf<Float> layer;
  Float err_x;
  Float err_y;
  IntOf<Float> module;
  IntOf<Float> row;  ///< In the block's hits.
};

struct Nodes {
  static constexpr int bins = 256;
  static constexpr int bin_shift = 8;
  static constexpr int bin_width = 1 << bin_shift;
  static constexpr int turn = bins * bin_width;  ///< 2 pi, in the units of `iphi`.
  static constexpr int padding = 16;  ///< Spare values after the last node, so that a SIMD load can start at any node.

  DeviceView<float> r;
  DeviceView<float> z;
  DeviceView<float> phi;
  DeviceView<float> size;
  DeviceView<NodeHit<float>> hit;
  DeviceView<std::int32_t> bin_starts;  ///< The first node by event, layer and bin, then the number of nodes.

  template <class Int>
  static constexpr Int bin_of(Int azimuth) {
    return (azimuth + turn / 2) >> bin_shift;
  }

  /// A window that crosses +pi or -pi has two parts. Its second part is found by moving the azimuth one whole turn down
  /// or up. These two functions give the range of turns to try.
  static constexpr int least_turns(float azimuth, int reach) {
    return static_cast<int>(azimuth) + reach >= turn / 2 ? -1 : 0;
  }
  static constexpr int most_turns(float azimuth, int reach) {
    return static_cast<int>(azimuth) - reach < -turn / 2 ? 1 : 0;
  }

  /// The bins [first, end) within `reach` of an azimuth that is moved by `turns` whole turns.
  template <class Int>
  FEDRECO_DEVICE static std::array<Int, 2> bins_within(Int azimuth, int reach, int turns) {
    const auto clamped = [](Int bin) { return lanes::min(lanes::max(bin, Int{}), Int{} + bins); };
    return {clamped(bin_of(azimuth + (turns * turn - reach))), clamped(bin_of(azimuth + (turns * turn + reach)) + 1)};
  }

  static constexpr int first_bin(int event, int in_layer) { return (event * layer_count + in_layer) * bins; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRange of_event(int event) const {
    return {bin_starts(first_bin(event, 0)), bin_starts(first_bin(event + 1, 0))};
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IndexRange of_layer(int event, int in_layer) const {
    return {bin_starts(first_bin(event, in_layer)), bin_starts(first_bin(event, in_layer + 1))};
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION PolarHit<float> polar_hit(int node) const {
    return {r(node), z(node), phi(node), size(node)};
  }

  /// The first node of each of a layer's bins, and then the end of the layer.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::span<const std::int32_t> bins_of(int event, int in_layer) const {
    return span_of(bin_starts, first_bin(event, in_layer), bins + 1);
  }

  /// The nodes of a layer in the bins within `reach` of an azimuth that is moved by `turns` whole turns.
  [[nodiscard]] KOKKOS_FUNCTION IndexRange within(int event, int in_layer, float azimuth, int reach, int turns) const {
    const std::span<const std::int32_t> starts = bins_of(event, in_layer);
    const auto [low, high] = bins_within(static_cast<int>(azimuth), reach, turns);
    return {starts[low], starts[high]};
  }

  /// The x, y and z of a node for each lane, and the bits of its layer.
  template <class Float>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::array<Float, 4> places(const std::int32_t* nodes) const {
    const auto start = [&](int lane) { return &hit(nodes[lane]).xy.x; };
    return lanes::gather_four<Float>(
        from_lanes<lanes::RowsOf<Float>>(start, std::make_integer_sequence<int, width_of<Float>>()), 0);
  }

  template <class Float>
  [[nodiscard]] KOKKOS_FUNCTION auto point_at_beam(const std::int32_t* inner, const std::int32_t* middle,
                                                   const std::int32_t* outer, const LinkConfig& config) const {
    const std::array<Float, 4> first = places<Float>(inner);
    const std::array<Float, 4> second = places<Float>(middle);
    const std::array<Float, 4> third = places<Float>(outer);
    return comes_from_beam(Circle<Float>::through({first[0], first[1]}, {second[0], second[1]}, {third[0], third[1]}),
                           lanes::with_bits<IntOf<Float>>(first[3]), config);
  }
};

/// Two doublets that share the middle node and may belong to one track. Links are ordered by middle, outer, inner node.
struct alignas(16) Link {
  static constexpr int padding = 8;  ///< Spare links after the last one, so that a SIMD search can start at any link.

  std::int32_t inner;
  std::int32_t middle;
  std::int32_t outer;
  std::int32_t event;
};

}  // namespace fedreco::tracking
