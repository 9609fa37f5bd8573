#pragma once

// Before Run 3, CMSSW scales the energies of some HB cells at -z, by a factor that depends on the energy.

#include <vector>

#include "core/simd/logarithm.hpp"
#include "hcal/ids.hpp"

namespace fedreco::hcal {

enum class HbMinus : std::uint8_t { none, run1, run2 };

/// A logistic curve in the energy.
struct HbMinusCurve {
  float low = 1;
  float high = 1;
  float middle = 0;  ///< In GeV.
  float slope = 0;

  static constexpr int rings = 15;

  [[nodiscard]] FEDRECO_DEVICE float corrected(float energy) const {
    constexpr float log2_e = 1.44269504F;
    if (energy > 100) return energy * high;
    return energy * (low + (high - low) / (1 + lanes::exp2(log2_e * slope * (middle - (energy > 0 ? energy : 0)))));
  }
};

/// One curve per ring at iphi 6, then one per ring at iphi 32. The list is empty for HbMinus::none.
std::vector<HbMinusCurve> hb_minus_curves(HbMinus which);

/// The index of a cell's curve in hb_minus_curves, or -1 if the cell is not corrected.
constexpr int hb_minus_curve_index(std::uint32_t detid) {
  const CellId id = CellId::of_raw(detid);
  const bool has_curve = id.subdetector == Subdetector::barrel && id.ieta < 0 && id.ring() <= HbMinusCurve::rings &&
                         (id.iphi == 6 || id.iphi == 32);
  return has_curve ? (id.iphi == 6 ? 0 : HbMinusCurve::rings) + id.ring() - 1 : -1;
}

}  // namespace fedreco::hcal
