#pragma once

#include <vector>

#include "pixel/conditions.hpp"
#include "pixel/packer.hpp"
#include "sim/random.hpp"

namespace fedreco::sim {

/// Where each particle crossed the middle of a sensor, and the charge it left in the module.
struct PixelTruth {
  std::vector<std::uint16_t> module;
  std::vector<std::uint16_t> row;
  std::vector<std::uint16_t> col;
  std::vector<std::uint32_t> charge;
};

struct PixelResponse {
  std::vector<pixel::HitPixel> pixels;  ///< Distinct, by key.
  PixelTruth truth;
};

/// Sensor crossings of realistic number, angle and charge. They do not line up into tracks.
PixelResponse simulate_pixels(int collisions, const pixel::Gains& gains, Random& random);

}  // namespace fedreco::sim
