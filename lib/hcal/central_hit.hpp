#pragma once

// A hit of HB or HE: what comes before MAHI, and after it.

#include "hcal/mahi_time.hpp"

namespace fedreco::hcal {

/// Channels with error bits have a record instead.
constexpr bool gives_central_hit(const Channel& channel, const Settings& settings) {
  if (channel.route.kind != Route::Kind::central || channel.route.is_bad) return false;
  const ChannelWords words = channel.words();
  return (words.is_qie11() || words.is_qie8()) && words.error_bits() == 0 &&
         (settings.reconstruct_marked || !words.is_marked());
}

constexpr const Cell& central_cell(const Channel& channel, const Calibration& calibration) {
  return (channel.words().is_qie8() ? calibration.hpd_cells : calibration.sipm_cells)[channel.route.cell];
}

/// Sets the input, adds the flags that the samples show, and says whether they pass the fit's gate.
FEDRECO_DEVICE inline bool make_mahi_input(const Charges& charges, Flavour flavour, const Cell& cell,
                                           const Calibration& calibration, MahiInput<float>& input,
                                           std::uint32_t& flags) {
  using Input = MahiInput<float>;
  const int first_capid = charges.sample(0).capid;
  const std::uint32_t error_bit = flavour == Flavour::barrel ? 0x2000 : flavour >= Flavour::long_qie8 ? 0x800 : 0;
  std::array<float, mahi_samples> widths{};
  std::uint32_t oddities = 0;
  int highest = 0;
  float sum = 0;
  for (int i = 0; i < mahi_samples; ++i) {
    const Sample sample = charges.sample(i);
    const Charge charge = charges.of(sample);
    widths[i] = cell.width[sample.capid];
    input.values[Input::signals + i] = charge.signal;
    input.values[Input::variances + i] = charge.step * charge.step * (1.0F / 12) + widths[i] * widths[i] +
                                         (charge.signal > widths[i] ? charge.signal * cell.fc_per_photoelectron : 0);
    oddities |= (sample.word & error_bit) | ((sample.capid - first_capid - i) & 3);
    highest = sample.adc > highest ? sample.adc : highest;
    sum += charge.signal;
  }
  flags |= (oddities != 0 ? flag::bad_samples : 0) | (highest == code_count(cell.chip) - 1 ? flag::saturated : 0);

  const float common =
      cell.noise_correlation != 0
          ? 0
          : (widths[0] * widths[0] + widths[1] * widths[1] + widths[2] * widths[2] + widths[3] * widths[3]) / 4;
  for (int i = 0; i < mahi_samples; ++i) input.values[Input::variances + i] += common;
  for (int i = 0; i + 1 < mahi_samples; ++i)
    input.values[Input::neighbours + i] = common + cell.noise_correlation * widths[i] * widths[i + 1];
  const bool is_sipm = cell.chip != Chip::qie8;
  const float gain = cell.gain[first_capid];
  constexpr std::size_t table_floats = sizeof(PulseTables) / sizeof(float);
  input.values[Input::common] = common;
  input.values[Input::soi] = static_cast<float>(charges.soi());
  input.values[Input::time_spread] =
      is_sipm ? calibration.settings.sipm_time_spread : calibration.settings.hpd_time_spread;
  input.values[Input::first_row] = is_sipm ? float{table_floats} : 0;
  input.values[Input::gain] = gain;
  return input[Input::signals + charges.soi()] * gain > 0 && sum * gain > 0;
}

/// Whatever the conditions were, no infinity or NaN leaves.
FEDRECO_DEVICE inline Hit made_finite(const Hit& hit) {
  if ((hit.flags & flag::failed) == 0 && lanes::is_finite(hit.energy + hit.energy_m0 + hit.chi2 + hit.time)) return hit;
  return {hit.detid, 0,        lanes::is_finite(hit.energy_m0) ? hit.energy_m0 : 0,
          no_value,  no_value, hit.flags | flag::failed};
}

/// Says whether the hit needs the fit. If not, it is complete.
FEDRECO_DEVICE inline bool start_central_hit(const Channel& channel, const Calibration& calibration, Hit& hit,
                                             MahiInput<float>& input) {
  const Cell& cell = central_cell(channel, calibration);
  const ChannelWords words = channel.words();
  hit = {channel.route.detid,
         0,
         0,
         no_value,
         no_value,
         (cell.is_other_chip ? flag::other_chip : 0) | (words.is_marked() ? flag::marked : 0)};
  if (channel.soi >= 0) {
    const Charges charges(channel, cell, calibration.bins_of(cell));
    if (charges.soi() > 0 && charges.soi() < charges.count() - 1) {
      const WindowSum sum = method0(charges, cell, calibration);
      hit.energy_m0 = sum.energy;
      hit.flags |= charges.count() == mahi_samples && charges.soi() != usual_soi ? flag::shifted_soi : 0;
      if (charges.count() == mahi_samples && charges.soi() <= usual_soi)
        return make_mahi_input(charges, words.flavour(), cell, calibration, input, hit.flags);
      hit.energy = sum.energy;
      hit.time = method0_time(charges, cell, sum.charge, calibration.settings);
      hit.flags |= flag::method0_only;
      return false;
    }
  }
  hit.flags |= flag::no_soi;
  return false;
}

/// T is what correlation_time works in.
template <class T>
FEDRECO_DEVICE void finish_central_hit(const MahiInput<float>& input, const MahiResult<float>& fitted,
                                       const Calibration& calibration, Hit& hit) {
  using Input = MahiInput<float>;
  constexpr float too_small = -999;
  const float amplitude = fitted.amplitudes[static_cast<int>(input[Input::soi])];
  hit.energy = amplitude * input[Input::gain];
  hit.chi2 = fitted.chi2;
  hit.flags |= static_cast<std::uint32_t>(fitted.flags);
  if (!(amplitude > 0) || (hit.flags & flag::failed) != 0) return;
  if (calibration.settings.time_by_derivative) {
    hit.time = derivative_time(input, fitted, calibration);
  } else {
    hit.time = hit.energy < calibration.settings.correlation_from_gev
                   ? too_small
                   : correlation_time<T>(input, amplitude, calibration);
  }
}

}  // namespace fedreco::hcal
