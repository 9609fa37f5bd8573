#pragma once

// The charges of an HB or HE channel, and their sum over a window.

#include <algorithm>
#include <numbers>

#include "core/lane_logarithm.hpp"
#include "hcal/channel.hpp"

namespace fedreco::hcal {

/// The delay of a pulse of that many fC, in ns.
template <class T>
FEDRECO_DEVICE T time_slew(T charge, const Settings& settings) {
  const T logarithm = lanes::log2(lanes::max(charge, lanes::splat<T>(1.0F)));
  const T delay = lanes::fma(logarithm, lanes::splat<T>(settings.slew[1] * std::numbers::ln2_v<float>),
                             lanes::splat<T>(settings.slew[0]));
  return lanes::min(lanes::max(delay, T{}), lanes::splat<T>(settings.slew[2]));
}

/// One sample, in fC.
struct Charge {
  float corrected;  ///< For a SiPM's non-linearity.
  float signal;     ///< That less the pedestal.
  float step;
  int capid;
};

/// A channel's samples as both methods take them: one of ten samples has lost its first and last.
class Charges {
 public:
  /// The channel has a sample of interest.
  constexpr Charges(const Channel& channel, const Cell& cell, const QieBins& bins)
      : words_(channel.words()),
        flavour_(words_.flavour()),
        cell_(cell),
        bins_(bins),
        skipped_(words_.sample_count() == 10 ? 1 : 0),
        count_(static_cast<int>(words_.sample_count()) - 2 * skipped_),
        soi_(channel.soi - skipped_) {
    if (cell.chip != Chip::qie11) return;
    float sum = 0;
    for (int i = channel.soi; i < channel.soi + 3 && i < count_ + 2 * skipped_; ++i) {
      const Sample sample = words_.sample(i, flavour_);
      sum += to_charge(sample, cell, bins).centre - cell.plain_pedestal[sample.capid];
    }
    const float photoelectrons = sum / cell.fc_per_photoelectron;
    factor_ = cell.nonlinearity[0] + photoelectrons * (cell.nonlinearity[1] + photoelectrons * cell.nonlinearity[2]);
  }

  [[nodiscard]] constexpr int count() const { return count_; }
  [[nodiscard]] constexpr int soi() const { return soi_; }
  [[nodiscard]] constexpr Sample sample(int index) const { return words_.sample(index + skipped_, flavour_); }

  [[nodiscard]] constexpr Charge of(Sample sample) const {
    const QieBin charge = to_charge(sample, cell_, bins_);
    const float plain = cell_.plain_pedestal[sample.capid];
    const float corrected = (charge.centre - plain) * factor_ + plain;
    return {corrected, corrected - cell_.pedestal[sample.capid], charge.step, sample.capid};
  }
  constexpr Charge operator[](int index) const { return of(sample(index)); }

 private:
  ChannelWords words_;
  Flavour flavour_;
  const Cell& cell_;
  const QieBins& bins_;
  int skipped_;
  int count_;
  int soi_;
  float factor_ = 1;
};

/// The true charge over the part of it that falls into the window.
FEDRECO_DEVICE inline float containment_factor(float in_window, const PulseTables& pulse, const Settings& settings) {
  const auto before = [&](float ns) {
    const float place = lanes::min(lanes::max(ns + 0.5F, 0.0F), shape_bins - 1.0F);
    const auto bin = static_cast<int>(place);
    return pulse.running_sum[bin] +
           (place - static_cast<float>(bin)) * (pulse.running_sum[bin + 1] - pulse.running_sum[bin]);
  };
  const float phase =
      settings.phase_as_in_simulation ? settings.containment_phase : pulse.balance_shift - settings.containment_phase;
  float factor = 1;
  // The delay depends on the true charge, but so weakly that two rounds settle it to 1e-5.
  for (int round = 0; round < 2; ++round) {
    const float start = phase - time_slew(in_window * factor, settings);
    factor = 1 / (before(start + static_cast<float>(sample_ns * settings.window_length)) - before(start));
  }
  return factor;
}

struct Window {
  int first;
  int end;

  constexpr Window(const Charges& charges, const Settings& settings)
      : first(std::max(charges.soi() + settings.window_start, 0)),
        end(std::min(charges.soi() + settings.window_start + settings.window_length, charges.count())) {}
};

struct WindowSum {
  float charge = 0;
  float energy = 0;
};

FEDRECO_DEVICE inline WindowSum method0(const Charges& charges, const Cell& cell, const Calibration& calibration) {
  const Window window(charges, calibration.settings);
  WindowSum sum;
  for (int i = window.first; i < window.end; ++i) {
    const Charge charge = charges[i];
    sum.charge += charge.signal;
    sum.energy += charge.signal * cell.gain[charge.capid];
  }
  if (calibration.settings.correct_containment)
    sum.energy *= containment_factor(sum.charge, calibration.pulses_of(cell), calibration.settings);
  return sum;
}

/// From how the highest sample and the next share the energy.
FEDRECO_DEVICE inline float method0_time(const Charges& charges, const Cell& cell, float window_charge,
                                         const Settings& settings) {
  const auto energy = [&](int i) { return charges[i].signal * cell.gain[charges[i].capid]; };
  const Window window(charges, settings);
  const int end = std::min(window.end, charges.count() - 1);
  if (window.first >= end) return no_value;
  int peak = window.first;
  for (int i = peak + 1; i < end; ++i) peak = energy(i) > energy(peak) ? i : peak;
  const float share =
      energy(peak) > 0 && energy(peak + 1) > 0 ? energy(peak + 1) / (energy(peak) + energy(peak + 1)) : 0;
  return sample_ns * (static_cast<float>(peak - charges.soi()) + share) - time_slew(window_charge, settings);
}

}  // namespace fedreco::hcal
