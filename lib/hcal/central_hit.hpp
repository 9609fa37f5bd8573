#pragma once

// The steps for a hit of HB or HE that come before and after the MAHI fit.

#include "hcal/mahi_time.hpp"

namespace fedreco::hcal {

/// A channel with error bits gives an error record, and no hit.
constexpr bool gives_central_hit(const Channel& channel, const Settings& settings) {
  if (channel.route.kind != Route::Kind::central || channel.route.is_bad) return false;
  const ChannelWords words = channel.words();
  return (words.is_qie11() || words.is_qie8()) && words.error_bits() == 0 &&
         (settings.reconstruct_marked || !words.is_marked());
}

KOKKOS_INLINE_FUNCTION const Cell& central_cell(const Channel& channel, const Calibration& calibration) {
  return (channel.words().is_qie8() ? calibration.hpd_cells : calibration.sipm_cells)(channel.route.cell);
}

/// Fills `input`. Returns whether a fit is needed: the sample of interest and the sum of all samples must both have a
/// positive energy.
KOKKOS_INLINE_FUNCTION bool make_mahi_input(const Charges& charges, const Cell& cell, const Settings& settings,
                                            MahiInput<float>& input) {
  using Input = MahiInput<float>;
  const Charges::Floats& width = charges.width;
  const float correlation = cell.noise_correlation;
  const float photoelectron = cell.fc_per_photoelectron;
  const float common =
      correlation != 0 ? 0
                       : (width[0] * width[0] + width[1] * width[1] + width[2] * width[2] + width[3] * width[3]) / 4;
  for (int i = 0; i < mahi_samples; ++i) {
    const float signal = charges.signal[i];
    const float counted = signal > width[i] ? signal : 0;
    input.values[Input::signals + i] = signal;
    input.values[Input::variances + i] =
        charges.step[i] * charges.step[i] * (1.0F / 12) + width[i] * width[i] + counted * photoelectron + common;
  }
  for (int i = 0; i + 1 < mahi_samples; ++i)
    input.values[Input::neighbours + i] = common + correlation * width[i] * width[i + 1];
  const bool is_sipm = cell.chip != Chip::qie8;
  input.values[Input::common] = common;
  input.values[Input::soi] = static_cast<float>(charges.soi);
  input.values[Input::time_spread] = is_sipm ? settings.sipm_time_spread : settings.hpd_time_spread;
  input.values[Input::first_row] = static_cast<float>(cell.pulse * pulse_table_floats);
  input.values[Input::gain] = charges.gain[0];
  float sum = 0;
  for (const float signal : charges.signal) sum += signal;
  return Charges::at(charges.signal, charges.soi) * charges.gain[0] > 0 && sum * charges.gain[0] > 0;
}

/// Marks a hit as failed if bad conditions gave it an infinity or a NaN, so that the output has only finite values.
KOKKOS_INLINE_FUNCTION Hit made_finite(const Hit& hit) {
  if ((hit.flags & flag::failed) == 0 && lanes::is_finite(hit.energy + hit.energy_m0 + hit.chi2 + hit.time)) return hit;
  return {hit.detid, 0,        lanes::is_finite(hit.energy_m0) ? hit.energy_m0 : 0,
          no_value,  no_value, hit.flags | flag::failed};
}

constexpr bool has_charges(const Channel& channel) {
  return channel.route.kind == Route::Kind::central && Charges::has_soi(channel.words(), channel.soi);
}

KOKKOS_INLINE_FUNCTION Charges charges_of(const Channel& channel, const Calibration& calibration) {
  const Cell& cell = central_cell(channel, calibration);
  return {channel.words(), channel.soi, cell, calibration.bins_of(cell)};
}

/// Returns whether the hit needs the fit. If it does not, `hit` is complete. `own_charges()` returns the Charges of the
/// channel, and is called only if has_charges(channel) is true.
template <class OwnCharges>
KOKKOS_FUNCTION bool start_central_hit(const Channel& channel, OwnCharges own_charges, const Calibration& calibration,
                                       Hit& hit, MahiInput<float>& input) {
  const Cell& cell = central_cell(channel, calibration);
  const ChannelWords words = channel.words();
  hit = {channel.route.detid,
         0,
         0,
         no_value,
         no_value,
         (cell.is_other_chip ? flag::other_chip : 0) | (words.is_marked() ? flag::marked : 0)};
  if (!Charges::has_soi(words, channel.soi)) {
    hit.flags |= flag::no_soi;
    return false;
  }
  const Charges& charges = own_charges();
  hit.flags |= charges.flags;
  if ((hit.flags & flag::stuck) != 0) return false;
  const Method0 method0(charges, calibration.pulses_of(cell), calibration.settings);
  hit.energy_m0 = method0.energy;
  if ((hit.flags & flag::method0_only) == 0) return make_mahi_input(charges, cell, calibration.settings, input);
  hit.energy = method0.energy;
  hit.time = method0.time(charges, calibration.settings);
  return false;
}

FEDRECO_INLINE float in_time_amplitude(const MahiInput<float>& input, const MahiResult<float>& fitted) {
  return fit::pick<mahi_samples>(fitted.amplitudes.data(), static_cast<int>(input[MahiInput<float>::soi]));
}

/// Copies the fit's result to `hit`, and returns whether the hit still needs its correlation time. MayUseDerivative =
/// false leaves out the derivative time, for which a GPU thread needs arrays in memory.
template <bool MayUseDerivative = true>
KOKKOS_FUNCTION bool finish_central_hit(const MahiInput<float>& input, const MahiResult<float>& fitted,
                                        const Calibration& calibration, Hit& hit) {
  constexpr float too_small = -999;
  const float amplitude = in_time_amplitude(input, fitted);
  hit.energy = amplitude * input[MahiInput<float>::gain];
  hit.chi2 = fitted.chi2;
  hit.flags |= static_cast<std::uint32_t>(fitted.flags);
  if (!(amplitude > 0) || (hit.flags & flag::failed) != 0) return false;
  if (MayUseDerivative && calibration.settings.time_by_derivative) {
    hit.time = derivative_time(input, fitted, calibration);
    return false;
  }
  hit.time = too_small;
  return !(hit.energy < calibration.settings.correlation_from_gev);
}

}  // namespace fedreco::hcal
