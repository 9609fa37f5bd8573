#pragma once

// The track finder's copy of a block's hits. A node is a hit's place in the order of event, layer and azimuth bin, so
// that the hits in a window of azimuth lie side by side.

#include "tracking/cuts.hpp"

namespace fedreco::tracking {

struct Stretch {
  int begin;
  int end;

  [[nodiscard]] constexpr int size() const { return end - begin; }
};

struct Nodes {
  static constexpr int bins = 256;
  static constexpr int bin_shift = 8;
  static constexpr int bin_width = 1 << bin_shift;
  static constexpr int turn = bins * bin_width;
  static constexpr int padding = 16;  ///< After the last node, so that a vector can start at any.

  std::span<float> r;
  std::span<float> z;
  std::span<float> phi;
  std::span<float> size;
  std::span<Vec2<float>> xy;
  std::span<std::uint8_t> layer;
  std::span<std::int32_t> hit;         ///< The row in the block.
  std::span<std::int32_t> bin_starts;  ///< By event, layer and bin, then the end.

  template <class Int>
  static constexpr Int bin_of(Int azimuth) {
    return (azimuth + turn / 2) >> bin_shift;
  }

  /// A window that crosses the wrap is also seen from a turn lower, or higher.
  static constexpr int least_turns(float azimuth, int reach) {
    return static_cast<int>(azimuth) + reach >= turn / 2 ? -1 : 0;
  }
  static constexpr int most_turns(float azimuth, int reach) {
    return static_cast<int>(azimuth) - reach < -turn / 2 ? 1 : 0;
  }

  /// The first bin within reach of an azimuth that has moved by some turns, and the one after the last.
  template <class Int>
  FEDRECO_DEVICE static std::array<Int, 2> bins_within(Int azimuth, int reach, int turns) {
    const auto clamped = [](Int bin) { return lanes::min(lanes::max(bin, Int{}), Int{} + bins); };
    return {clamped(bin_of(azimuth + (turns * turn - reach))), clamped(bin_of(azimuth + (turns * turn + reach)) + 1)};
  }

  static constexpr int first_bin(int event, int in_layer) { return (event * layer_count + in_layer) * bins; }

  [[nodiscard]] constexpr Stretch of_event(int event) const {
    return {bin_starts[first_bin(event, 0)], bin_starts[first_bin(event + 1, 0)]};
  }
  [[nodiscard]] constexpr Stretch of_layer(int event, int in_layer) const {
    return {bin_starts[first_bin(event, in_layer)], bin_starts[first_bin(event, in_layer + 1)]};
  }
  [[nodiscard]] constexpr Spot<float> spot(int node) const { return {r[node], z[node], phi[node], size[node]}; }

  /// The nodes of a layer in the bins within reach of an azimuth that has moved by some turns.
  [[nodiscard]] FEDRECO_DEVICE Stretch within(int event, int in_layer, float azimuth, int reach, int turns) const {
    const std::int32_t* starts = &bin_starts[first_bin(event, in_layer)];
    const auto [low, high] = bins_within(static_cast<int>(azimuth), reach, turns);
    return {starts[low], starts[high]};
  }

  template <class Float>
  [[nodiscard]] FEDRECO_DEVICE auto point_at_beam(const std::int32_t* inner, const std::int32_t* middle,
                                                  const std::int32_t* outer, const LinkConfig& config) const {
    const auto place = [&](const std::int32_t* node) {
      return Vec2<Float>{from_lanes<Float>([&](int lane) { return xy[node[lane]].x; }),
                         from_lanes<Float>([&](int lane) { return xy[node[lane]].y; })};
    };
    const auto inner_layer = from_lanes<IntOf<Float>>([&](int lane) { return layer[inner[lane]]; });
    return comes_from_beam(Circle<Float>::through(place(inner), place(middle), place(outer)), inner_layer, config);
  }
};

/// Two doublets that share the middle node and may be of one track. Links are ordered by middle, outer, inner node.
struct alignas(16) Link {
  std::int32_t inner;
  std::int32_t middle;
  std::int32_t outer;
  std::int32_t event;
};

/// What an event has used, or may use.
struct Cost {
  std::uint64_t tests = 0;    ///< Of a doublet or a link.
  std::uint64_t records = 0;  ///< Links and candidates.

  [[nodiscard]] constexpr bool exceeds(const Cost& limit) const {
    return tests > limit.tests || records > limit.records;
  }

  /// What a middle node that has outer partners pays besides their windows: its inner windows, and those again for each
  /// outer partner if it has an inner one. That bounds the matching, however it is done.
  static constexpr std::uint64_t tests_inward(std::uint64_t in_windows, int inners, int outers) {
    return in_windows * (1 + (inners > 0 ? outers : 0));
  }

  static constexpr Cost limit_for(const Config& config, std::int64_t hits) {
    constexpr std::int64_t least_hits = 1000;  // So that a lone jet has room.
    return {config.max_tests,
            config.max_links_per_hit * static_cast<std::uint64_t>(hits > least_hits ? hits : least_hits)};
  }
};

}  // namespace fedreco::tracking
