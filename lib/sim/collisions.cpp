#include "sim/collisions.hpp"

#include <array>
#include <complex>
#include <tuple>

#include "sim/hard_process.hpp"

namespace fedreco::sim {
namespace {

constexpr double luminous_width = 0.0010;  // cm

constexpr double particles_per_eta = 6;
constexpr double most_eta = 3.3;

/// Draws from a Tsallis spectrum, which is a thermal spectrum whose temperature fluctuates. Its mean is 0.55 GeV.
double draw_pt(Random& random) {
  const double thermal = 0.44 * random.gamma(2);
  return thermal / random.gamma(5);
}

double draw_phi(Random& random) { return random.uniform(-std::numbers::pi, std::numbers::pi); }

/// The photons come from neutral pions, and so have half the momentum of a hadron.
void add_soft_neutrals(int vertex, double activity, std::complex<double> recoil, ParticlesOf<std::int16_t>& neutrals,
                       Random& random) {
  struct Source {
    std::int16_t kind;
    double per_eta;
    double least_eta;
  };
  constexpr double end_of_hf = 5.2;
  constexpr std::array<Source, 3> sources{
      {{pdg::photon, particles_per_eta, 0}, {pdg::neutral_hadron, 0.9, 0}, {pdg::neutral_hadron, 5, most_eta}}};
  std::vector<std::tuple<std::int16_t, double, std::complex<double>>> drawn;
  for (const Source& source : sources) {
    const int count = random.poisson(2 * (end_of_hf - source.least_eta) * source.per_eta * activity);
    for (int left = drawn.empty() ? std::max(count, 1) : count; left > 0; --left) {
      const double eta = random.uniform(source.least_eta, end_of_hf);
      const double side = random.uniform() < 0.5 ? -1 : 1;
      const double pt = draw_pt(random) / (source.kind == pdg::photon ? 2 : 1);
      recoil -= std::get<2>(drawn.emplace_back(source.kind, side * eta, std::polar(pt, draw_phi(random))));
    }
  }
  for (const auto& [kind, eta, own] : drawn) {
    const std::complex<double> momentum = own + recoil / static_cast<double>(drawn.size());
    neutrals.add(kind, std::abs(momentum), eta, std::arg(momentum), vertex);
  }
}

}  // namespace

Collisions make_collisions(const Beams& beams, Random& random) {
  const double luminous_length = beams.is_run1 ? 5.5 : 3.5;
  Collisions collisions;
  Vertices& vertices = collisions.vertices;
  if (beams.process != Process::minimum_bias) add_hard_process(beams.process, collisions, random);
  for (int vertex = 0; vertex < beams.collisions + (beams.process == Process::minimum_bias ? 0 : 1); ++vertex) {
    vertices.x.push_back(static_cast<float>(luminous_width * random.normal()));
    vertices.y.push_back(static_cast<float>(luminous_width * random.normal()));
    vertices.z.push_back(static_cast<float>(luminous_length * random.normal()));
    // The multiplicity has a geometric distribution, so many collisions have too few particles to be found.
    for (int left = random.poisson(2 * most_eta * particles_per_eta * random.exponential()); left > 0; --left) {
      const int charge = random.uniform() < 0.5 ? -1 : 1;
      const double pt = draw_pt(random);
      const double eta = random.uniform(-most_eta, most_eta);
      collisions.charged.add(charge, pt, eta, draw_phi(random), vertex);
    }
  }
  return collisions;
}

void add_neutrals(Collisions& collisions, Random& random) {
  std::vector<std::complex<double>> recoils(collisions.vertices.z.size());
  std::vector<int> counts(recoils.size());
  const auto subtract = [&](const auto& particles) {
    for (std::size_t i = 0; i < particles.size(); ++i)
      recoils[particles.vertex[i]] -= std::polar<double>(particles.pt[i], particles.phi[i]);
  };
  subtract(collisions.charged);
  subtract(collisions.neutrals);
  for (const int vertex : collisions.charged.vertex) ++counts[vertex];
  for (int vertex = 0; vertex < std::ssize(counts); ++vertex)
    add_soft_neutrals(vertex, counts[vertex] / (2 * most_eta * particles_per_eta), recoils[vertex], collisions.neutrals,
                      random);
}

}  // namespace fedreco::sim
