#pragma once

// The ten layers, and the pairs of them in which doublets are searched for.

#include <array>

#include "pixel/layout.hpp"

namespace fedreco::tracking {

/// 0 to 3 are the barrel, 4 to 6 the disks at +z, and 7 to 9 those at -z.
inline constexpr int layer_count = 10;
inline constexpr int barrel_layers = 4;
inline constexpr int ladder_modules = 8;
inline constexpr int disk_modules = 112;

/// The first module of a layer. For `layer_count`, it is the number of modules.
constexpr int first_module(int layer) {
  if (layer >= barrel_layers) return 1184 + disk_modules * (layer - barrel_layers);
  return layer == 0 ? 0 : layer == 1 ? pixel::layer1_modules : layer == 2 ? 320 : 672;
}

constexpr int layer_of(int module) {
  int layer = 0;
  while (module >= first_module(layer + 1)) ++layer;
  return layer;
}

struct LayerPair {
  int inner;
  int outer;
};

inline constexpr int pair_count = 19;
// clang-format off
inline constexpr std::array<LayerPair, pair_count> layer_pairs{{
    {0, 1}, {0, 4}, {0, 7}, {1, 2}, {1, 4}, {1, 7}, {4, 5}, {7, 8}, {2, 3}, {2, 4}, {2, 7}, {5, 6}, {8, 9},
    {0, 2}, {1, 3}, {0, 5}, {0, 8}, {4, 6}, {7, 9}}};
// clang-format on

}  // namespace fedreco::tracking
