#pragma once

#include "sim/collisions.hpp"

namespace fedreco::sim {

/// Adds two photons or two jets at vertex 0. They are back to back in phi, and have the same transverse momentum.
void add_hard_process(Process process, Collisions& collisions, Random& random);

}  // namespace fedreco::sim
