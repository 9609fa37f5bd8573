#pragma once

// Method 0 sums the charges of an HB or HE channel over a few samples.

#include "hcal/central/charges.hpp"

namespace fedreco::hcal {

template <class T>
struct Method0 {
  int first;
  int end;
  T charge{};
  T energy{};

  /// `pulses` has the tables of all shapes.
  FEDRECO_INLINE Method0(const Charges<T>& charges, const CellsOf<T>& cells, const PulseTables* pulses,
                         const Settings& settings)
      : first(std::max(charges.window.soi + settings.window_start, 0)),
        end(std::min(charges.window.soi + settings.window_start + settings.window_length, charges.window.count)) {
    for (int i = first; i < end; ++i) {
      charge += Charges<T>::at(charges.signal, i);
      energy += Charges<T>::at(charges.signal, i) * Charges<T>::at(charges.gain, i);
    }
    if (settings.correct_containment)
      energy *= Containment::factor(charge, [&](int lane) { return &pulses[cells.cells[lane]->pulse].containment; });
  }

  /// The time in ns, from the way in which the highest sample and the next one share the energy.
  [[nodiscard]] FEDRECO_DEVICE float time(const Charges<float>& charges, const Settings& settings) const {
    int peak = -1;
    float highest = 0;
    float next = 0;
    for (int i = 0; i + 1 < mahi_samples; ++i) {
      const float own = charges.signal[i] * charges.gain[i];
      if (i < first || i >= end || i + 1 >= charges.window.count || (peak >= 0 && own <= highest)) continue;
      peak = i;
      highest = own;
      next = charges.signal[i + 1] * charges.gain[i + 1];
    }
    if (peak < 0) return no_value;
    const float share = highest > 0 && next > 0 ? next / (highest + next) : 0;
    return sample_ns * (static_cast<float>(peak - charges.window.soi) + share) - time_slew(charge, settings.slew);
  }
};

}  // namespace fedreco::hcal
