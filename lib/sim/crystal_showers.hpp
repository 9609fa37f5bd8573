#pragma once

#include "sim/deposits.hpp"
#include "sim/random.hpp"
#include "sim/vector3.hpp"

namespace fedreco::sim {

enum class ShowerShape : std::uint8_t {
  electromagnetic,
  hadronic,
  track,  ///< A charged particle that only ionises.
};

/// Spreads the energy of a particle that enters the ECAL at a point over the crystals.
void shower_in_crystals(Vector3 entry, Vector3 direction, double gev, ShowerShape shape, Deposits& deposits,
                        Random& random);

/// The dense index of a random crystal at the same distance from the beam, or -1 if that place has none.
int crystal_in_same_ring(int crystal, Random& random);

}  // namespace fedreco::sim
