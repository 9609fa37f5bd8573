#pragma once

// The built-in Phase-1 pixel detector. It has CMS's modules and FED ids, but its cabling and gains come from rules.

#include "pixel/conditions.hpp"

namespace fedreco::sim {

pixel::DetId pixel_detid(int module);
pixel::Cabling pixel_cabling();
/// The gains are in the Run 2 form, and have no dead or noisy cell.
pixel::Gains pixel_gains();

}  // namespace fedreco::sim
