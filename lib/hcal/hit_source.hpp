#pragma once

#include "core/workspace.hpp"
#include "hcal/central_hit.hpp"
#include "hcal/collections.hpp"
#include "hcal/forward_hit.hpp"
#include "hcal/summed_hit.hpp"

namespace fedreco::hcal {

/// The channels that give hits, and the collection that receives the hits.
struct HitSource {
  Anodes anodes;
  DeviceView<const std::uint32_t> channel_of_hit;
  Hits hits;
  DeviceView<const HbMinusCurve> hb_minus;

  [[nodiscard]] KOKKOS_FUNCTION const Channel& channel(std::size_t row) const {
    return anodes.channels(channel_of_hit(row));
  }

  /// Returns whether the hit needs the fit. If it does not, `hit` is complete. `own` is channel(row), or a copy of it.
  KOKKOS_FUNCTION bool start(std::size_t row, const Channel& own, const Calibration& calibration, Hit& hit,
                             MahiInput<float>& input) const {
    if (own.route.kind == Route::Kind::central) return start_central_hit(own, calibration, hit, input);
    hit = is_summed(own) ? summed_hit(own, calibration) : forward_hit(channel_of_hit(row), anodes, calibration);
    return false;
  }

  KOKKOS_FUNCTION void store(std::size_t row, const Hit& found) const {
    Hit hit = made_finite(found);
    const int curve = hb_minus.empty() ? -1 : hb_minus_curve_index(hit.detid);
    if (curve >= 0) {
      hit.energy = hb_minus(curve).corrected(hit.energy);
      hit.energy_m0 = hb_minus(curve).corrected(hit.energy_m0);
    }
    hits.detid(row) = hit.detid;
    hits.energy(row) = hit.energy;
    hits.energy_m0(row) = hit.energy_m0;
    hits.chi2(row) = hit.chi2;
    hits.time(row) = hit.time;
    hits.flags(row) = hit.flags;
  }
};

/// Computes and stores all hits on the team schedule, with one thread per hit.
void build_hits_in_threads(const ExecSpace& exec, const HitSource& source, const Calibration& calibration,
                           Workspace& workspace);

/// Computes and stores all hits on the lane schedule, with one SIMD lane per fit. A GPU build does not define it.
void build_hits_in_lanes(const ExecSpace& exec, const HitSource& source, const Calibration& calibration);

}  // namespace fedreco::hcal
