#pragma once

// The constants of Run 1's method for a QIE8. Its energy is the sum of a window of samples, and its time comes from the
// way in which the highest sample and its neighbours share the energy.

#include "hcal/ids.hpp"
#include "hcal/pulse_shapes.hpp"

namespace fedreco::hcal {

struct WindowSum {
  int length;
  Slew slew;  ///< For the time.
  Containment containment;
  /// The time in ns for a weighted position of the peak from 0.5 to 1.5, in `time_steps` equal steps.
  int time_steps;
  std::array<float, 101> times;

  /// Within one step below the table, CMSSW extends its first segment.
  [[nodiscard]] constexpr float time_at(float position) const {
    const float place = static_cast<float>(time_steps) * (position - 0.5F);
    if (!(place > -1)) return times[0];
    if (place >= static_cast<float>(time_steps)) return times[time_steps];
    const int step = static_cast<int>(place);
    return times[step] + (times[step + 1] - times[step]) * (place - static_cast<float>(step));
  }
};

inline constexpr float outer_phase = 13;

/// The method for a subdetector. HF needs neither the shape nor the phase.
WindowSum window_sum(Subdetector part, const Windows& windows, int shape, float phase);

}  // namespace fedreco::hcal
