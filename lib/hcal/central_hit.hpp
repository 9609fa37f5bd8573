#pragma once

// The steps for a hit of HB or HE that come before and after the MAHI fit.

#include "hcal/central/mahi_time.hpp"
#include "hcal/central/method0.hpp"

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
template <class T>
FEDRECO_INLINE fit::MaskOf<T> make_mahi_input(const Charges<T>& charges, const CellsOf<T>& cells,
                                              const Settings& settings, MahiInput<T>& input) {
  using Input = MahiInput<T>;
  const auto& width = charges.width;
  const T correlation = cells.each([](const Cell& cell) { return cell.noise_correlation; });
  const T mean_variance = (width[0] * width[0] + width[1] * width[1] + width[2] * width[2] + width[3] * width[3]) / 4;
  const T common = correlation != T{} ? T{} : mean_variance;
  T sum{};
  FEDRECO_UNROLL
  for (int i = 0; i < mahi_samples; ++i) {
    const T signal = charges.signal[i];
    const T counted = signal > width[i] ? signal : T{};
    input.values[Input::signals + i] = signal;
    input.values[Input::variances + i] = charges.step[i] * charges.step[i] * (1.0F / 12) + width[i] * width[i] +
                                         counted * charges.fc_per_photoelectron + common;
    if (i + 1 < mahi_samples) input.values[Input::neighbours + i] = common + correlation * width[i] * width[i + 1];
    sum += signal;
  }
  input.values[Input::common] = common;
  input.values[Input::soi] = fit::splat<T>(charges.window.soi);
  input.values[Input::time_spread] = cells.chip() == static_cast<int>(Chip::qie8)
                                         ? fit::splat<T>(settings.hpd_time_spread)
                                         : fit::splat<T>(settings.sipm_time_spread);
  input.values[Input::first_row] =
      lanes::to_float(cells.each([](const Cell& cell) { return std::int32_t{cell.pulse}; }) * pulse_table_floats);
  input.values[Input::gain] = charges.gain[0];
  return Charges<T>::at(charges.signal, charges.window.soi) * charges.gain[0] > T{} && sum * charges.gain[0] > T{};
}

/// Marks a hit as failed if bad conditions gave it an infinity or a NaN, so that the output has only finite values.
KOKKOS_INLINE_FUNCTION Hit made_finite(const Hit& hit) {
  if ((hit.flags & flag::failed) == 0 && lanes::is_finite(hit.energy + hit.energy_m0 + hit.chi2 + hit.time)) return hit;
  return {hit.detid, 0,        lanes::is_finite(hit.energy_m0) ? hit.energy_m0 : 0,
          no_value,  no_value, hit.flags | flag::failed};
}

constexpr Hit empty_hit(const Channel& channel, const Cell& cell) {
  const std::uint32_t flags =
      (cell.is_other_chip ? flag::other_chip : 0) | (channel.words().is_marked() ? flag::marked : 0);
  return {channel.route.detid, 0, 0, no_value, no_value, flags};
}

/// Returns whether the hit needs the fit. If it does not, `hit` is complete.
KOKKOS_INLINE_FUNCTION bool start_central_hit(const Channel& channel, const Calibration& calibration, Hit& hit,
                                              MahiInput<float>& input) {
  const Cell& cell = central_cell(channel, calibration);
  hit = empty_hit(channel, cell);
  if (!Window::has_soi(channel.words(), channel.soi)) {
    hit.flags |= flag::no_soi;
    return false;
  }
  const Charges<float> charges = charges_of(channel.words(), channel.soi, cell, calibration.bins.data());
  hit.flags |= charges.flags;
  if ((hit.flags & flag::stuck) != 0) return false;
  const CellsOf<float> cells{{&cell}};
  const Method0<float> method0(charges, cells, calibration.pulses.data(), calibration.settings);
  hit.energy_m0 = method0.energy;
  if ((hit.flags & flag::method0_only) == 0) return make_mahi_input(charges, cells, calibration.settings, input);
  hit.energy = method0.energy;
  hit.time = method0.time(charges, calibration.settings);
  return false;
}

template <class T>
FEDRECO_INLINE float in_time_amplitude(const MahiInput<T>& input, const MahiResult<T>& fitted, int lane) {
  const auto soi = static_cast<int>(lanes::in_lane(input.values[MahiInput<T>::soi], lane));
  return lanes::in_lane(fit::pick<mahi_samples>(fitted.amplitudes.data(), soi), lane);
}

/// Copies the result of a lane's fit to `hit`, and returns whether the hit still needs its correlation time.
/// MayUseDerivative = false leaves out the derivative time, for which a GPU thread needs arrays in memory.
template <bool MayUseDerivative = true, class T>
KOKKOS_FORCEINLINE_FUNCTION bool finish_central_hit(const MahiInput<T>& input, const MahiResult<T>& fitted, int lane,
                                                    const Calibration& calibration, Hit& hit) {
  constexpr float too_small = -999;
  const float amplitude = in_time_amplitude(input, fitted, lane);
  hit.energy = amplitude * lanes::in_lane(input.values[MahiInput<T>::gain], lane);
  hit.chi2 = lanes::in_lane(fitted.chi2, lane);
  hit.flags |= static_cast<std::uint32_t>(lanes::in_lane(fitted.flags, lane));
  if (!(amplitude > 0) || (hit.flags & flag::failed) != 0) return false;
  if (MayUseDerivative && calibration.settings.time_by_derivative) {
    hit.time = derivative_time(input.in_lane(lane), fitted.in_lane(lane), calibration);
    return false;
  }
  hit.time = too_small;
  return !(hit.energy < calibration.settings.correlation_from_gev);
}

}  // namespace fedreco::hcal
