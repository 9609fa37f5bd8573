#pragma once

#include <vector>

#include "sim/random.hpp"

namespace fedreco::sim {

/// The charged particles as they leave their vertices.
struct Particles {
  std::vector<std::int8_t> charge;
  std::vector<float> pt;
  std::vector<float> eta;
  std::vector<float> phi;
  std::vector<std::int32_t> vertex;
};

struct Vertices {
  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> z;
};

struct Collisions {
  Vertices vertices;
  Particles particles;
};

/// Minimum-bias collisions in a luminous region around the origin, whose rms length is given in cm.
Collisions make_collisions(int count, double luminous_length, Random& random);

}  // namespace fedreco::sim
