#pragma once

#include "sim/showers.hpp"

namespace fedreco {

/// What collisions leave in the calorimeters. `pileup` is the mean number in the other bunch crossings.
inline sim::Crossings simulate_crossings(const sim::Beams& beams, double pileup, sim::Random& random) {
  sim::Collisions collisions = sim::make_collisions(beams, random);
  sim::add_neutrals(collisions, random);
  return sim::Showers(beams.is_run1).crossings_of(collisions, pileup, random);
}

}  // namespace fedreco
