#include "sim/hard_process.hpp"

#include <algorithm>

#include "sim/vector3.hpp"

namespace fedreco::sim {
namespace {

/// Splits a parton into particles whose momenta add up to its own.
void fragment(double pt, double eta, double phi, Collisions& collisions, Random& random) {
  constexpr double mean_kick = 0.5;
  constexpr double widest_angle = 0.12;
  const Vector3 axis = Vector3::toward(eta, phi);
  const Vector3 sideways = Vector3{0, 1, 0}.turned(phi);
  std::vector<std::pair<double, Vector3>> pieces(2 + random.poisson(5 * std::log(pt / 2)));
  double total = 0;
  for (auto& [share, kick] : pieces) total += share = std::pow(random.exponential(), 2);
  Vector3 all_kicks;
  for (auto& [share, kick] : pieces) {
    share /= total;
    const double size = std::min(mean_kick, widest_angle * share * pt);
    kick = sideways * (size * random.normal());
    kick = kick + axis.cross(sideways) * (size * random.normal());
    all_kicks = all_kicks + kick;
  }
  for (const auto& [share, kick] : pieces) {
    const Vector3 momentum = (axis * (pt * std::cosh(eta)) - all_kicks) * share + kick;
    const double draw = random.uniform();
    if (draw < 0.62) {
      collisions.charged.add(draw < 0.31 ? -1 : 1, momentum.across(), momentum.eta(), momentum.phi(), 0);
    } else {
      collisions.neutrals.add(draw < 0.88 ? pdg::photon : pdg::neutral_hadron, momentum.across(), momentum.eta(),
                              momentum.phi(), 0);
    }
  }
}

}  // namespace

void add_hard_process(Process process, Collisions& collisions, Random& random) {
  constexpr double most_eta = 2.4;
  const bool is_photon = process == Process::photon;
  // The spectrum is flat in log(pT), so that every energy gets its share of events.
  const double pt = (is_photon ? 20 : 50) * std::pow(10, random.uniform());
  const double first_phi = random.uniform(-std::numbers::pi, std::numbers::pi);
  for (const double phi : {first_phi, first_phi - std::copysign(std::numbers::pi, first_phi)}) {
    const double eta = random.uniform(-most_eta, most_eta);
    collisions.hard.add(is_photon ? pdg::photon : pdg::gluon, pt, eta, phi, 0);
    if (is_photon) {
      collisions.neutrals.add(pdg::photon, pt, eta, phi, 0);
    } else {
      fragment(pt, eta, phi, collisions, random);
    }
  }
}

}  // namespace fedreco::sim
