#pragma once

// The built-in pixel detectors. They have CMS's modules and FED ids, but their cabling comes from rules.

#include "pixel/conditions.hpp"

namespace fedreco::sim {

pixel::Cabling pixel_cabling(const pixel::Layout& layout = pixel::phase1);
/// The gains have no dead or noisy cell. Those of Phase 1 come from rules, and are in the Run 2 form. Those of Phase 0
/// are CMSSW's nominal ones.
pixel::Gains pixel_gains(const pixel::Layout& layout = pixel::phase1);

}  // namespace fedreco::sim
