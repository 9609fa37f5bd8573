#include "sim/collisions.hpp"

namespace fedreco::sim {
namespace {

constexpr double luminous_width = 0.0010;  // cm

constexpr double particles_per_eta = 6;
constexpr double most_eta = 3.3;

/// Draws from a gamma distribution with mean 1.
double gamma(int shape, Random& random) {
  double product = 1;
  for (int i = 0; i < shape; ++i) product *= random.uniform();
  return -std::log(product) / shape;
}

/// Draws from a Tsallis spectrum, which is a thermal spectrum whose temperature fluctuates. Its mean is 0.55 GeV.
double draw_pt(Random& random) {
  const double thermal = 0.44 * gamma(2, random);
  return thermal / gamma(5, random);
}

}  // namespace

Collisions make_collisions(int count, double luminous_length, Random& random) {
  Collisions collisions;
  auto& [vertices, particles] = collisions;
  for (int vertex = 0; vertex < count; ++vertex) {
    vertices.x.push_back(static_cast<float>(luminous_width * random.normal()));
    vertices.y.push_back(static_cast<float>(luminous_width * random.normal()));
    vertices.z.push_back(static_cast<float>(luminous_length * random.normal()));
    // The multiplicity has a geometric distribution, so many collisions have too few particles to be found.
    for (int left = random.poisson(2 * most_eta * particles_per_eta * random.exponential()); left > 0; --left) {
      particles.charge.push_back(static_cast<std::int8_t>(random.uniform() < 0.5 ? -1 : 1));
      particles.pt.push_back(static_cast<float>(draw_pt(random)));
      particles.eta.push_back(static_cast<float>(random.uniform(-most_eta, most_eta)));
      particles.phi.push_back(static_cast<float>(random.uniform(-std::numbers::pi, std::numbers::pi)));
      particles.vertex.push_back(vertex);
    }
  }
  return collisions;
}

}  // namespace fedreco::sim
