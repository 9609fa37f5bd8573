#pragma once

// The built-in Phase-1 geometry: regular rings of modules with the detector's overall dimensions, in cm. It is not the
// real geometry of CMS.

#include "sim/ring.hpp"

namespace fedreco::sim {

/// A barrel layer has one ring, and a disk has two.
Rings phase1_rings();

tracking::Geometry pixel_geometry();

}  // namespace fedreco::sim
