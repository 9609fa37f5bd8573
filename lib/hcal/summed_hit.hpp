#pragma once

// A hit from the window sum, for the QIE8 channels of HO and HF, and for HB and HE in Run 1.

#include "hcal/device_calibration.hpp"
#include "hcal/hit.hpp"

namespace fedreco::hcal {

constexpr bool is_summed(const Channel& channel) {
  return channel.route.kind >= Route::Kind::forward && channel.words().is_qie8();
}

/// A channel with error bits gives an error record, and no hit.
constexpr bool gives_summed_hit(const Channel& channel, const Settings& settings) {
  return is_summed(channel) && !channel.route.is_bad && channel.words().error_bits() == 0 &&
         (settings.reconstruct_marked || !channel.words().is_marked());
}

KOKKOS_INLINE_FUNCTION const Cell& summed_cell(const Channel& channel, const Calibration& calibration) {
  return (channel.route.kind == Route::Kind::forward ? calibration.tubes
                                                     : calibration.summed_cells)(channel.route.cell);
}

/// The position of the peak, in samples from the one before the highest.
constexpr float peak_position(float before, float highest, float after, bool is_forward) {
  const float lower_side = before < after ? before : after;
  const float lowest = is_forward || lower_side < highest ? lower_side : highest;
  const float floor = lowest < 0 ? lowest : 0;
  before -= floor;
  highest -= floor;
  after -= floor;
  const auto share = [](float part, float whole) { return whole != 0 ? part / whole : 0; };
  if (!is_forward) return share(highest + 2 * after, before + highest + after);
  if (before > after) return share(highest, before + highest);
  return highest + after != 0 ? 1 + after / (highest + after) : 0;
}

/// The flags that a channel's samples give it.
constexpr std::uint32_t sample_flags(ChannelWords words) {
  constexpr std::uint32_t fewest_to_be_stuck = 4;
  const std::uint32_t error_bit = words.flavour() == Flavour::qie8 ? 0 : 0x800;
  const Sample first = words.sample(0);
  std::uint32_t bad_bits = 0;
  bool is_saturated = false;
  bool is_level = words.sample_count() >= fewest_to_be_stuck && first.adc >= code_count(Chip::qie8) / 8;
  for (std::uint32_t i = 0; i < words.sample_count(); ++i) {
    const Sample sample = words.sample(i);
    bad_bits |= (sample.word & error_bit) | ((sample.capid - first.capid - i) & 3);
    is_saturated = is_saturated || sample.adc == code_count(Chip::qie8) - 1;
    is_level = is_level && sample.adc == first.adc;
  }
  return (bad_bits != 0 ? flag::bad_samples : 0) | (is_saturated ? flag::saturated : 0) | (is_level ? flag::stuck : 0);
}

KOKKOS_INLINE_FUNCTION Hit summed_hit(const Channel& channel, const Calibration& calibration) {
  const bool is_forward = channel.route.kind == Route::Kind::forward;
  const Cell& cell = summed_cell(channel, calibration);
  const WindowSum& method = calibration.window_sums(cell.pulse);
  const ChannelWords words = channel.words();
  const auto count = static_cast<int>(words.sample_count());
  Hit hit{channel.route.detid,
          0,
          0,
          no_value,
          no_value,
          flag::summed | (cell.is_other_chip ? flag::other_chip : 0) | (words.is_marked() ? flag::marked : 0)};
  const bool sums_all = is_forward && calibration.settings.sum_forward_samples;
  const int first = sums_all ? 0 : channel.soi;
  hit.flags |= first < 0 || first >= count ? flag::no_soi : sample_flags(words);
  if ((hit.flags & (flag::no_soi | flag::stuck)) != 0) return hit;

  struct Signal {
    float charge;
    float energy;
  };
  const auto signal_at = [&](int index) {
    const Sample sample = words.sample(index);
    const float charge = calibration.charge_of(sample, cell) - cell.pedestal[sample.capid];
    return Signal{charge, charge * cell.gain[sample.capid]};
  };
  float charge = 0;
  float highest = 0;
  int peak = first;
  for (int i = first; i < count && (sums_all || i < first + method.length); ++i) {
    const Signal signal = signal_at(i);
    charge += signal.charge;
    hit.energy += signal.energy;
    if (i > first && !(signal.energy > highest)) continue;
    highest = signal.energy;
    peak = i;
  }
  // As in CMSSW, a pulse that peaks at an end of the frame gets neither a time nor the containment correction.
  if (!sums_all && peak > 0 && peak + 1 < count) {
    const float position = peak_position(signal_at(peak - 1).energy, highest, signal_at(peak + 1).energy, is_forward);
    hit.time =
        static_cast<float>(sample_ns * (peak - first)) + method.time_at(position) - time_slew(charge, method.slew);
    hit.energy *= method.containment.factor(charge);
  }
  hit.energy_m0 = hit.energy;
  return hit;
}

}  // namespace fedreco::hcal
