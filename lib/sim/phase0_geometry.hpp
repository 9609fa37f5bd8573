#pragma once

// The geometry of the Phase-0 pixel detector.

#include "sim/ring.hpp"

namespace fedreco::sim {

/// Each layer is one ring.
Rings phase0_rings();

/// CMS's design, which simulations use.
tracking::Geometry phase0_design();

/// The design, with each half of each layer moved to where it sat in 2011 and 2012. It is a stand-in for an alignment,
/// and its hit errors include the rest of the misplacement.
tracking::Geometry phase0_as_installed();

}  // namespace fedreco::sim
