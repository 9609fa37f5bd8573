#pragma once

#include "hcal/central_hit.hpp"
#include "hcal/collections.hpp"
#include "hcal/forward_hit.hpp"

namespace fedreco::hcal {

/// The channels that give hits, and where those go.
struct HitSource {
  Anodes anodes;
  std::span<const std::uint32_t> channel_of_hit;
  Hits hits;
  std::span<const HbMinusCurve> hb_minus;

  [[nodiscard]] constexpr const Channel& channel(std::size_t row) const { return anodes.channels[channel_of_hit[row]]; }

  /// Says whether the hit needs the fit. If not, it is complete. `own` is its channel, or a copy.
  template <class OwnCharges>
  FEDRECO_DEVICE bool start(std::size_t row, const Channel& own, OwnCharges own_charges, const Calibration& calibration,
                            Hit& hit, MahiInput<float>& input) const {
    if (own.route.kind == Route::Kind::central) return start_central_hit(own, own_charges, calibration, hit, input);
    hit = forward_hit(channel_of_hit[row], anodes, calibration);
    return false;
  }

  FEDRECO_DEVICE void store(std::size_t row, const Hit& found) const {
    Hit hit = made_finite(found);
    if (const HbMinusCurve* curve = hb_minus_curve_of(hit.detid, hb_minus)) {
      hit.energy = curve->corrected(hit.energy);
      hit.energy_m0 = curve->corrected(hit.energy_m0);
    }
    hits.detid[row] = hit.detid;
    hits.energy[row] = hit.energy;
    hits.energy_m0[row] = hit.energy_m0;
    hits.chi2[row] = hit.chi2;
    hits.time[row] = hit.time;
    hits.flags[row] = hit.flags;
  }
};

/// The most hits that the lane schedule takes at once. Slow fits run on alone at the end of each chunk.
inline constexpr std::size_t lane_chunk = 2048;

void build_hits_in_lanes(const HitSource& source, std::size_t first, std::size_t count, const Calibration& calibration);

}  // namespace fedreco::hcal
