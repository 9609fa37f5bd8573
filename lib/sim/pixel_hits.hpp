#pragma once

#include <vector>

#include "pixel/conditions.hpp"
#include "pixel/packer.hpp"
#include "sim/collisions.hpp"
#include "sim/pixel_transport.hpp"

namespace fedreco::sim {

/// Where each particle crossed the middle of a sensor, and the charge it left in the module.
struct PixelTruth {
  std::vector<std::uint16_t> module;
  std::vector<std::uint16_t> row;
  std::vector<std::uint16_t> col;
  std::vector<std::uint32_t> charge;
  std::vector<float> x_local;
  std::vector<float> y_local;
  std::vector<std::int32_t> particle;  ///< -1 for the background.
};

struct PixelResponse {
  std::vector<pixel::HitPixel> pixels;  ///< Sorted by key, with each pixel once.
  PixelTruth truth;
};

/// Simulates the crossings of the particles. Unrelated single crossings are added as a background, in place of
/// secondaries and loopers.
PixelResponse simulate_pixels(const Collisions& collisions, const Tracker& tracker, const pixel::Gains& gains,
                              Random& random);

}  // namespace fedreco::sim
