#pragma once

// The multifit finds the amplitude of the in-time pulse, by fitting ten pulses that are 25 ns apart.

#include <algorithm>

#include "core/simd/rows.hpp"
#include "ecal/device_calibration.hpp"
#include "ecal/digi.hpp"
#include "ecal/flags.hpp"
#include "fit/pulse_fit.hpp"

namespace fedreco::ecal {

enum class Precision : std::uint8_t { no_fit, in_float, in_double };

/// Up to this many ADC counts above the pedestal, a fit in float gives the amplitude to 0.01 counts.
inline constexpr float float_fit_limit = 400;

template <class Real>
constexpr Real signal(const Samples& samples, const Crystal& crystal, int sample) {
  const int gain = samples.gain(sample);
  return (static_cast<Real>(samples.adc(sample)) - crystal.pedestal[gain]) * crystal.gain[gain];
}

template <class Real>
constexpr Real noise_variance(const Samples& samples, const Crystal& crystal) {
  const int gain = samples.gain(Samples::peak);
  const Real rms = static_cast<Real>(crystal.rms[gain]) * crystal.gain[gain];
  return rms * rms;
}

/// Detects a stuck channel, such as one that reads 866 in all ten samples. Its samples are flat, although they are far
/// above the pedestal or in a gain that only large pulses select. The samples of a real pulse vary by about its height.
/// `level` is the highest sample above the pedestal, and `swing` is the highest minus the lowest.
template <class T>
FEDRECO_INLINE fit::MaskOf<T> is_stuck(T swing, T level, int gain) {
  constexpr float least_level = 32;
  return gain == 0 ? level >= least_level && swing <= level / 16 : swing <= lanes::max(level / 8, fit::splat<T>(16));
}

/// Chooses how to fit a digi, and sets its flags. If the digi needs no fit, this also sets its amplitude.
KOKKOS_INLINE_FUNCTION Precision start_amplitude(const Digi& digi, const Calibration& calibration,
                                                 Amplitude& amplitude) {
  constexpr float full_scale = 49140;
  const Samples& samples = digi.samples;
  const Crystal& crystal = calibration.crystals(digi.crystal);
  amplitude = {};
  int lowest = 0xFFF;
  int highest = 0;
  for (int i = 0; i < sample_count; ++i) {
    lowest = std::min(lowest, samples.adc(i));
    highest = std::max(highest, samples.adc(i));
  }
  const auto swing = static_cast<float>(highest - lowest);
  const auto level_in = [&](int gain) { return static_cast<float>(highest) - crystal.pedestal[gain]; };
  if (samples.is_all_gain_12()) {
    if (is_stuck(swing, level_in(0), 0)) {
      amplitude.flags = flag::poor_reco | flag::faulty_hardware;
      return Precision::no_fit;
    }
    const bool is_small = level_in(0) <= float_fit_limit;
    return is_small && !calibration.fit.amplitude_error ? Precision::in_float : Precision::in_double;
  }
  int first_saturated = -1;
  bool has_one_gain = true;
  for (int i = sample_count - 1; i >= 0; --i) {
    const int id = samples.gain_id(i);
    amplitude.flags |= id == 0 ? flag::saturated : id == 2 ? flag::gain_6 : id == 3 ? flag::gain_1 : 0;
    if (id == 0) first_saturated = i;
    has_one_gain = has_one_gain && id == samples.gain_id(0);
  }
  const auto at_peak = signal<float>(samples, crystal, Samples::peak);
  if (has_one_gain && is_stuck(swing, level_in(samples.gain(0)), samples.gain(0))) {
    amplitude.flags |= flag::poor_reco | flag::faulty_hardware;
  } else if (first_saturated >= 0) {
    amplitude.value = first_saturated == Samples::peak ? full_scale : at_peak;
  } else if (calibration.part_of(digi.crystal).max_sample_on_gain_switch) {
    const float template_peak = calibration.shapes(crystal.shape).values[2];
    amplitude.value = template_peak > 1e-3F ? at_peak / template_peak : 0;
    amplitude.flags |= template_peak > 1e-3F ? 0 : flag::poor_reco;
  } else {
    return Precision::in_double;
  }
  return Precision::no_fit;
}

/// A scalar fit points to its crystal's shape. A SIMD fit holds a copy of the shape in each lane.
template <class T>
using ShapeOf = std::conditional_t<std::is_arithmetic_v<T>, const float*, std::array<T, shape_floats>>;

/// The state of one fit, or of one fit per SIMD lane. Pulse p belongs to bunch crossing p - 5.
template <class T>
struct Multifit {
  static constexpr int size = sample_count;
  ShapeOf<T> shape;
  std::array<T, 12> measured;  ///< The samples, then the noise's variance.
  std::array<T, 12> correlation;
  fit::Vector<T, size> amplitudes;
  T chi2;
  T passes;
  T in_time_weight;
  T doubt;  ///< See fit::doubt_in.
  T failures;

  static constexpr int in_time = 5;
  static constexpr int first_sample(int pulse) { return pulse < 2 ? 0 : pulse - 2; }
  static constexpr int template_index(int pulse, int sample) { return sample + 2 - pulse; }

  struct Model {
    static constexpr int in_time = Multifit::in_time;
    static constexpr bool keeps_factors = !std::is_same_v<T, float>;
    Multifit& state;
    bool every_crossing;
    const T* held;  ///< If not null, the in-time amplitude is fixed at this value.

    /// The samples show only the tails of the first three pulses.
    static constexpr fit::GuessPlan guess_plan() { return {.first = in_time, .sweeps = 5, .has_lookalikes = true}; }
    static constexpr int first_sample(int pulse) { return Multifit::first_sample(pulse); }
    static constexpr int end_sample(int /*pulse*/) { return size; }
    [[nodiscard]] FEDRECO_INLINE T shape(int pulse, int sample) const {
      return state.shape[template_index(pulse, sample)];
    }
    [[nodiscard]] FEDRECO_INLINE T data(int sample) const {
      if (held == nullptr || sample < first_sample(in_time)) return state.measured[sample];
      return fit::minus_product(state.measured[sample], shape(in_time, sample), *held);
    }
    FEDRECO_INLINE void forget() const {
      fit::forget(state.shape);
      fit::forget(state.measured[size]);
    }
    FEDRECO_INLINE void constrain(fit::NormalEquations<T, size>& equations) const {
      if (held != nullptr) equations.forbid(in_time);
      if (every_crossing) return;
      FEDRECO_UNROLL
      for (int pulse = 0; pulse < size; pulse += 2) equations.forbid(pulse);
    }
  };

  FEDRECO_INLINE void start() {
    fit::clear(amplitudes);
    chi2 = passes = in_time_weight = doubt = failures = T{};
  }

  /// The covariance of the samples: the noise, plus a term per pulse for the uncertainty of the pulse shape.
  [[nodiscard]] FEDRECO_INLINE fit::Symmetric<T, size> make_covariance(const fit::Vector<T, size>& pulses,
                                                                       bool is_first, const T* held) const {
    fit::Symmetric<T, size> covariance;
    fit::Vector<T, size> by_lag;
    fit::Vector<T, size> squares;
    FEDRECO_UNROLL
    for (int i = 0; i < size; ++i) {
      by_lag[i] = measured[size] * correlation[i];
      squares[i] = i == in_time && held != nullptr ? *held * *held : pulses[i] * pulses[i];
    }
    FEDRECO_UNROLL
    for (int i = 0; i < size; ++i) {
      FEDRECO_UNROLL
      for (int j = 0; j <= i; ++j) covariance(i, j) = by_lag[i - j];
    }
    if (is_first) return covariance;
    FEDRECO_UNROLL
    for (int i = 0; i < size; ++i) {
      FEDRECO_UNROLL
      for (int j = 0; j <= i; ++j) {
        FEDRECO_UNROLL
        for (int pulse = 0; pulse < size; ++pulse) {
          if (j < first_sample(pulse)) continue;
          const T element =
              shape[template_length + fit::triangle_index(template_index(pulse, i), template_index(pulse, j))];
          covariance(i, j) = fit::plus_product(covariance(i, j), squares[pulse], element);
        }
      }
    }
    return covariance;
  }

  /// Runs one pass. Returns true, or a mask of lanes, where the fit has ended.
  FEDRECO_INLINE fit::MaskOf<T> pass(const Calibration& calibration, bool is_first, const T* held = nullptr) {
    const Model model{*this, calibration.every_crossing, held};
    model.forget();
    const auto covariance = [&](const fit::Vector<T, size>& pulses) __attribute__((always_inline)) {
      return make_covariance(pulses, is_first, held);
    };
    const auto result = fit::fit_pulses<T, size>(model, covariance, is_first, amplitudes);
    const T step = lanes::abs(result.chi2 - chi2);
    chi2 = result.chi2;
    in_time_weight = result.in_time_weight;
    doubt = lanes::max(doubt, result.doubt);
    passes += fit::splat<T>(1);
    failures = result.is_sound ? failures : fit::splat<T>(1);
    return step < fit::splat<T>(calibration.fit.chi2_step) || failures > T{} ||
           passes >= fit::splat<T>(static_cast<float>(calibration.fit.max_passes));
  }

  /// The samples show only the tails of the three earliest pulses, and these tails are nearly alike. Float is not
  /// precise enough when the fit must choose among them (for example, when several choices fit exactly), or when it
  /// uses all three for a signal above the noise.
  [[nodiscard]] FEDRECO_INLINE fit::MaskOf<T> needs_double() const {
    constexpr float noise_counts = 16;
    T highest{};
    FEDRECO_UNROLL
    for (int i = 0; i < size; ++i) highest = lanes::max(highest, measured[i]);
    const T least_early = lanes::min(lanes::min(amplitudes[0], amplitudes[1]), amplitudes[2]);
    const auto is_exact = chi2 < fit::splat<T>(0.01F) && lanes::max(amplitudes[0], amplitudes[1]) > T{};
    return doubt > T{} || is_exact || (least_early > T{} && highest > fit::splat<T>(noise_counts));
  }

  FEDRECO_INLINE void store(int lane, Amplitude& amplitude) const {
    if (lanes::in_lane(failures, lane) > 0) {
      amplitude.flags |= flag::poor_reco;
    } else {
      amplitude.value = static_cast<float>(lanes::in_lane(amplitudes[in_time], lane));
      amplitude.chi2 = static_cast<float>(lanes::in_lane(chi2, lane));
    }
  }
};

template <class Real>
FEDRECO_INLINE Multifit<Real> start_multifit(const Digi& digi, const Calibration& calibration) {
  using T = Real;
  const Crystal& crystal = calibration.crystals(digi.crystal);
  const auto& correlation = calibration.part_of(digi.crystal).correlation[digi.samples.gain(Samples::peak)];
  Multifit<T> state;
  state.shape = calibration.shapes(crystal.shape).values.data();
  FEDRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) {
    state.measured[i] = signal<T>(digi.samples, crystal, i);
    state.correlation[i] = correlation[i];
  }
  state.measured[sample_count] = noise_variance<T>(digi.samples, crystal);
  state.start();
  return state;
}

/// Runs all passes of one digi's fit. It does not compute the amplitude's error.
template <class Real>
FEDRECO_INLINE Multifit<Real> fit_amplitude(const Digi& digi, const Calibration& calibration) {
  Multifit<Real> state = start_multifit<Real>(digi, calibration);
  for (bool is_first = true; !state.pass(calibration, is_first);) is_first = false;
  return state;
}

/// Computes the amplitude's error from the rise of chi2 when the in-time amplitude is fixed above and below its best
/// value. The difference of the chi2 values needs double precision. Returns 0 if chi2 does not rise.
KOKKOS_INLINE_FUNCTION float amplitude_error(Multifit<double>& state, const Calibration& calibration) {
  const double best = state.amplitudes[Multifit<double>::in_time];
  const double best_chi2 = state.chi2;
  const double step = 1 / std::sqrt(state.in_time_weight);
  double error = 0;
  for (int side = 0; side < 2; ++side) {
    const double held = side == 0 ? best + step : lanes::max(best - step, 0.0);
    state.passes = 0;
    while (!state.pass(calibration, false, &held)) continue;
    if (state.failures > 0 || state.chi2 <= best_chi2) return 0;
    const double sigma = std::abs(held - best) / std::sqrt(state.chi2 - best_chi2);
    error = side == 0 ? sigma : (error + sigma) / 2;
    if (best <= 0.5 * error) break;
  }
  return error < 1e30 ? static_cast<float>(error) : 0;
}

KOKKOS_INLINE_FUNCTION void fit_in_double(const Digi& digi, const Calibration& calibration, Amplitude& amplitude) {
  Multifit<double> state = fit_amplitude<double>(digi, calibration);
  state.store(0, amplitude);
  if (calibration.fit.amplitude_error && state.failures == 0) amplitude.error = amplitude_error(state, calibration);
}

}  // namespace fedreco::ecal
