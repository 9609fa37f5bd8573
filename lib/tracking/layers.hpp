#pragma once

// The pairs of layers in which doublets are searched for. pixel::Layout numbers the layers.

#include <array>
#include <span>

#include "pixel/layout.hpp"

namespace fedreco::tracking {

/// The kernels always take this many layers. In Phase 0, the last three have no modules.
inline constexpr int layer_count = pixel::most_layers;

struct LayerPair {
  int inner;
  int outer;
};

// clang-format off
inline constexpr std::array<LayerPair, 8> phase0_pairs{{{0, 1}, {1, 2}, {0, 3}, {0, 5}, {1, 3}, {1, 5}, {3, 4}, {5, 6}}};
inline constexpr std::array<LayerPair, 19> phase1_pairs{{
    {0, 1}, {0, 4}, {0, 7}, {1, 2}, {1, 4}, {1, 7}, {4, 5}, {7, 8}, {2, 3}, {2, 4}, {2, 7}, {5, 6}, {8, 9},
    {0, 2}, {1, 3}, {0, 5}, {0, 8}, {4, 6}, {7, 9}}};
// clang-format on

inline std::span<const LayerPair> layer_pairs(pixel::Phase phase) {
  return phase == pixel::Phase::zero ? std::span<const LayerPair>(phase0_pairs) : phase1_pairs;
}

}  // namespace fedreco::tracking
