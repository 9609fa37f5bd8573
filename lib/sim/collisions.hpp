#pragma once

#include <vector>

#include "sim/random.hpp"

namespace fedreco::sim {

/// The numbers of the Particle Data Group. One neutral kaon stands for all neutral hadrons.
namespace pdg {
inline constexpr std::int16_t gluon = 21;
inline constexpr std::int16_t photon = 22;
inline constexpr std::int16_t neutral_hadron = 130;
}  // namespace pdg

/// Particles as they leave their vertices. They have no mass. Charged particles are told apart by their charge, and
/// others by their PDG number.
template <class Kind>
struct ParticlesOf {
  std::vector<Kind> kind;
  std::vector<float> pt;
  std::vector<float> eta;
  std::vector<float> phi;
  std::vector<std::int32_t> vertex;

  [[nodiscard]] std::size_t size() const { return pt.size(); }

  void add(int its_kind, double its_pt, double its_eta, double its_phi, int its_vertex) {
    kind.push_back(static_cast<Kind>(its_kind));
    pt.push_back(static_cast<float>(its_pt));
    eta.push_back(static_cast<float>(its_eta));
    phi.push_back(static_cast<float>(its_phi));
    vertex.push_back(its_vertex);
  }
};

struct Vertices {
  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> z;
};

struct Collisions {
  Vertices vertices;
  ParticlesOf<std::int8_t> charged;
  ParticlesOf<std::int16_t> neutrals;
  ParticlesOf<std::int16_t> hard;  ///< The two photons or partons of the hard process, which is at vertex 0.
};

enum class Process : std::uint8_t { minimum_bias, photon, dijet };

struct Beams {
  int collisions;  ///< Of minimum bias. A hard process adds one.
  bool is_run1 = false;
  Process process = Process::minimum_bias;
};

/// Makes the vertices, the hard process and the charged particles, which are all that the tracker needs.
Collisions make_collisions(const Beams& beams, Random& random);

/// Adds the soft neutral particles, and all those beyond the tracker. They balance each collision's transverse
/// momentum.
void add_neutrals(Collisions& collisions, Random& random);

}  // namespace fedreco::sim
