#pragma once

// MAHI fits eight samples with a sum of eight pulses, one per bunch crossing, whose amplitudes are not negative.

#include "fit/pulse_fit.hpp"
#include "hcal/central/pulse.hpp"

namespace fedreco::hcal {

template <class T>
struct MahiResult {
  fit::Vector<T, mahi_samples> amplitudes;
  T chi2;
  T flags;  ///< The sum of the flag bits that the fit sets.

  [[nodiscard]] FEDRECO_INLINE MahiResult<float> in_lane(int lane) const {
    MahiResult<float> one{{}, lanes::in_lane(chi2, lane), lanes::in_lane(flags, lane)};
    for (int pulse = 0; pulse < mahi_samples; ++pulse) one.amplitudes[pulse] = lanes::in_lane(amplitudes[pulse], lane);
    return one;
  }
};

/// The state of one fit if T is a float, or of one fit per SIMD lane.
template <class T>
struct Mahi {
  static constexpr int size = mahi_samples;
  static constexpr int in_time = usual_soi;
  static constexpr bool keeps_factors = true;
  using Input = MahiInput<T>;

  static constexpr fit::GuessPlan guess_plan() { return {.first = 0, .sweeps = 3, .has_lookalikes = false}; }
  static constexpr int first_sample(int pulse) { return Pulse<T>::first_sample(pulse); }
  static constexpr int end_sample(int pulse) { return Pulse<T>::end_sample(pulse); }
  /// The bands of the pulses are stored end to end, each up to the last sample.
  static constexpr int first_place(int pulse) {
    constexpr std::array<int, size> starts{0, 7, 14, 21, 27, 32, 36, 39};
    return starts[pulse];
  }
  static constexpr int places = 43;  ///< With two spare ones.
  /// A GPU thread has too few registers to keep the changes of the shapes, so it computes them again in each pass.
  static constexpr bool keeps_changes = !std::is_arithmetic_v<T>;

  Input input;
  fit::Vector<T, places> shapes;
  fit::Vector<T, keeps_changes ? places : 1> lates;
  fit::Vector<T, keeps_changes ? places : 1> earlies;
  MahiResult<T> result;
  T earlier_chi2;
  T passes;

  [[nodiscard]] FEDRECO_INLINE T data(int sample) const { return input[Input::signals + sample]; }
  [[nodiscard]] FEDRECO_INLINE T shape(int pulse, int sample) const {
    return shapes[first_place(pulse) + Pulse<T>::place(pulse, sample)];
  }

  FEDRECO_INLINE void constrain(fit::NormalEquations<T, size>& equations) const {
    if (!lanes::any(result.flags > T{})) return;
    FEDRECO_UNROLL
    for (int pulse = 0; pulse < size; ++pulse) {
      equations.vector[pulse] = result.flags > T{} && input[Input::soi] != static_cast<float>(pulse)
                                    ? fit::splat<T>(-1e30F)
                                    : equations.vector[pulse];
    }
  }

  /// Starts the fit. The caller sets `input` first.
  FEDRECO_INLINE void start(const Calibration& calibration) {
    if constexpr (keeps_changes) keep_pulses(calibration);
    fit::clear(result.amplitudes);
    result.chi2 = fit::splat<T>(first_chi2);
    result.flags = fit::splat<T>(calibration.settings.chi2_switch > 0 ? float{flag::one_pulse} : 0.0F);
    earlier_chi2 = result.chi2;
    passes = T{};
  }

  /// Does one iteration. Returns true for each lane whose fit has ended.
  FEDRECO_INLINE fit::MaskOf<T> pass(const Calibration& calibration, bool is_first) {
    const Settings& settings = calibration.settings;
    const auto make_covariance = [&](const fit::Vector<T, size>& pulses) __attribute__((always_inline)) {
      return covariance_for(pulses, calibration, is_first);
    };
    const auto fitted = fit::fit_pulses<T, size>(*this, make_covariance, is_first, result.amplitudes);
    // Some fits alternate between two states for ever. Such a fit ends in the better state, with the chi2 of the other.
    const auto alternates = fitted.chi2 == earlier_chi2 && fitted.chi2 < result.chi2;
    const auto is_settled = alternates || lanes::abs(fitted.chi2 - result.chi2) < settings.chi2_step;
    earlier_chi2 = result.chi2;
    result.chi2 = alternates ? result.chi2 : fitted.chi2;
    passes += 1.0F;
    // This logic uses floats, because GCC 12 fails on it as AVX-512 masks. An outcome is the flag with which the fit
    // ends, or -1 if the fit continues.
    const T one = fit::splat<T>(1.0F);
    const T unsettled =
        passes >= static_cast<float>(settings.max_passes) ? fit::splat<T>(float{flag::not_converged}) : -one;
    const T outcome = fitted.is_sound ? (is_settled ? T{} : unsettled) : fit::splat<T>(float{flag::failed});
    const T single_chi2 = result.flags == float{flag::one_pulse} ? result.chi2 : -one;
    const T ended_chi2 = outcome < T{} ? -one : (outcome == float{flag::failed} ? -one : single_chi2);
    const T excess = ended_chi2 - lanes::max(settings.chi2_switch, 0.0F);
    result.flags += lanes::max(outcome, T{});
    if (lanes::any(excess > T{})) restart_where(excess > T{});
    return (excess > T{} ? -one : outcome) >= T{};
  }

 private:
  static constexpr float first_chi2 = 9999;

  /// The loops are not unrolled, so that a whole fit stays in the CPU's cache of decoded instructions.
  FEDRECO_INLINE void keep_pulses(const Calibration& calibration) {
    std::array<typename Pulse<T>::Places, size> delays;
    for (int pulse = 0; pulse < size; ++pulse)
      delays[pulse] = Pulse<T>::places(input, pulse, calibration.settings.slew);
    // What a pulse stores past its last sample is overwritten by the next pulse.
    const auto keep = [&, tables = calibration.pulses.data() ](int pulse, int length) __attribute__((always_inline)) {
      const Pulse<T> own = Pulse<T>::at(delays[pulse], input, pulse, length, tables);
      FEDRECO_UNROLL
      for (int i = 0; i < length; ++i) {
        shapes[first_place(pulse) + i] = own.shape[i];
        lates[first_place(pulse) + i] = own.late[i];
        earlies[first_place(pulse) + i] = own.early[i];
      }
    };
    constexpr int long_pulses = 5;
    for (int pulse = 0; pulse < long_pulses; ++pulse) keep(pulse, PulseTables::band);
    for (int pulse = long_pulses; pulse < size; ++pulse) keep(pulse, 4);
  }

  FEDRECO_INLINE Pulse<T> take_pulse(int pulse, const Calibration& calibration) {
    Pulse<T> own;
    if constexpr (!keeps_changes) own = Pulse<T>::of(input, pulse, calibration);
    const int end = Pulse<T>::place(pulse, end_sample(pulse));
    FEDRECO_UNROLL
    for (int i = 0; i < end; ++i) {
      if constexpr (keeps_changes) {
        own.late[i] = lates[first_place(pulse) + i];
        own.early[i] = earlies[first_place(pulse) + i];
      } else {
        shapes[first_place(pulse) + i] = own.shape[i];
      }
    }
    return own;
  }

  FEDRECO_INLINE fit::Symmetric<T, size> covariance_for(const fit::Vector<T, size>& pulses,
                                                        const Calibration& calibration, bool is_first) {
    fit::Symmetric<T, size> covariance;
    FEDRECO_UNROLL
    for (int i = 0; i < size; ++i) {
      FEDRECO_UNROLL
      for (int j = 0; j <= i; ++j)
        covariance(i, j) = input[j == i       ? Input::variances + i
                                 : j == i - 1 ? Input::neighbours + j
                                              : int{Input::common}];
    }
    if constexpr (keeps_changes) {
      if (is_first) return covariance;
    } else {
      FEDRECO_UNROLL
      for (int place = 0; place < Input::count; ++place) fit::forget(input.values[place]);
    }
    FEDRECO_UNROLL
    for (int pulse = 0; pulse < size; ++pulse) {
      const Pulse<T> own = take_pulse(pulse, calibration);
      const T half_square = pulses[pulse] * pulses[pulse] * 0.5F;
      const int end = end_sample(pulse);
      FEDRECO_UNROLL
      for (int i = first_sample(pulse); i < end; ++i) {
        FEDRECO_UNROLL
        for (int j = first_sample(pulse); j <= i; ++j) {
          const T spread = own.spread(Pulse<T>::place(pulse, i), Pulse<T>::place(pulse, j));
          covariance(i, j) = fit::plus_product(covariance(i, j), half_square, spread);
        }
      }
    }
    return covariance;
  }

  FEDRECO_INLINE void restart_where(fit::MaskOf<T> again) {
    FEDRECO_UNROLL
    for (int pulse = 0; pulse < size; ++pulse) result.amplitudes[pulse] = again ? T{} : result.amplitudes[pulse];
    result.chi2 = again ? fit::splat<T>(first_chi2) : result.chi2;
    earlier_chi2 = again ? result.chi2 : earlier_chi2;
    result.flags = again ? T{} : result.flags;
    passes = again ? T{} : passes;
  }
};

FEDRECO_INLINE MahiResult<float> fit_mahi(const MahiInput<float>& input, const Calibration& calibration) {
  Mahi<float> state;
  state.input = input;
  state.start(calibration);
  for (bool is_first = true; !state.pass(calibration, is_first);) is_first = false;
  return state.result;
}

}  // namespace fedreco::hcal
