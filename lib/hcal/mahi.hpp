#pragma once

// MAHI fits eight samples with a sum of eight pulses, one per bunch crossing, whose amplitudes are not negative. Each
// pulse is delayed by the time slew for the charge in its own sample.

#include "core/simd/rows.hpp"
#include "fit/pulse_fit.hpp"
#include "hcal/device_calibration.hpp"
#include "hcal/method0.hpp"

namespace fedreco::hcal {

/// The input of the fit for one channel.
template <class T>
struct MahiInput {
  enum Place : std::uint8_t {  // NOLINT(readability-enum-initial-value): the first ones are arrays
    signals = 0,
    variances = signals + mahi_samples,
    neighbours = variances + mahi_samples,   ///< The covariance of each sample with the next.
    common = neighbours + mahi_samples - 1,  ///< The covariance of two samples that are not neighbours.
    soi,
    time_spread,
    first_row,  ///< Where the channel's PulseTables start, in floats from the first PulseTables.
    gain,
    count
  };
  std::array<T, count> values;

  constexpr T operator[](int place) const { return values[place]; }
};

/// The shape of a pulse, and how the shape changes if the pulse comes late or early. Each starts one sample before the
/// pulse's own.
template <class T>
struct Pulse {
  using Band = fit::Vector<T, PulseTables::band>;
  Band shape;
  Band late;
  Band early;

  /// Pulse p has its own sample at p, and so starts at p - 1.
  static constexpr int first_sample(int pulse) { return pulse == 0 ? 0 : pulse - 1; }
  static constexpr int end_sample(int pulse) {
    return pulse + PulseTables::band - 1 < mahi_samples ? pulse + PulseTables::band - 1 : mahi_samples;
  }
  static constexpr int length(int pulse) { return end_sample(pulse) - first_sample(pulse); }
  static constexpr int place(int pulse, int sample) { return sample + 1 - pulse; }

  FEDRECO_INLINE Pulse(const MahiInput<T>& input, int pulse, const Calibration& calibration) {
    const T signal = input[MahiInput<T>::signals + pulse];
    const T delay = time_slew(signal, calibration.settings.slew);
    const T spread = input[MahiInput<T>::time_spread];
    shape = delayed(input, delay, pulse, calibration);
    late = delayed(input, delay + spread, pulse, calibration);
    early = delayed(input, delay - spread, pulse, calibration);
    FEDRECO_UNROLL
    for (int i = 0; i < PulseTables::band; ++i) {
      // CMSSW cuts every pulse off at the length that the in-time pulse has within the eight samples.
      const auto is_there =
          i < PulseTables::band - 1 ? signal > T{} : signal > T{} && input[MahiInput<T>::soi] < float{usual_soi};
      late[i] = is_there ? late[i] - shape[i] : T{};
      early[i] = is_there ? early[i] - shape[i] : T{};
      shape[i] = is_there ? shape[i] : T{};
    }
  }

  [[nodiscard]] FEDRECO_INLINE T covariance(int first_place, int second_place) const {
    return fit::plus_product(late[first_place] * late[second_place], early[first_place], early[second_place]) * 0.5F;
  }

 private:
  static FEDRECO_INLINE Band delayed(const MahiInput<T>& input, T delay, int pulse, const Calibration& calibration) {
    const T place = delay - float{PulseTables::least_delay};
    const T row = lanes::truncated(place);
    Band band{};
#if defined(FEDRECO_AVX512)
    if constexpr (!std::is_arithmetic_v<T>) {
      const float* earliest = &calibration.pulses(0).by_delay[PulseTables::origin + PulseTables::least_delay];
      const lanes::Ints index = lanes::to_int(input[MahiInput<T>::first_row] + row);
      FEDRECO_UNROLL
      for (int i = 0; i < PulseTables::band; ++i) {
        if (i >= Pulse::place(pulse, end_sample(pulse))) continue;
        const auto [before, after] = lanes::gather_neighbours(earliest - sample_ns * (i - 1), index);
        band[i] = fit::plus_product(before, place - row, after - before);
      }
      return band;
    }
#endif
    const auto start = lanes::to_int(
        fit::plus_product(input[MahiInput<T>::first_row], row, fit::splat<T>(float{PulseTables::row_floats})));
    // Each lane gathers from the rows of its own shape, so the offsets count from the start of the first shape.
    const auto* table = reinterpret_cast<const float*>(calibration.pulses.data());
    lanes::RowsOf<T> rows;
    FEDRECO_UNROLL
    for (int lane = 0; lane < lanes::width_of<T>; ++lane) rows[lane] = table + lanes::in_lane(start, lane);
    FEDRECO_UNROLL
    for (int first = 0; first < PulseTables::band; first += 4) {
      if (first >= Pulse::place(pulse, end_sample(pulse))) continue;
      const std::array<T, 4> before = lanes::gather_four<T>(rows, first);
      const std::array<T, 4> after = lanes::gather_four<T>(rows, first + PulseTables::row_floats);
      FEDRECO_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (first + i < PulseTables::band)
          band[first + i] = fit::plus_product(before[i], place - row, after[i] - before[i]);
      }
    }
    return band;
  }
};

template <class T>
struct MahiResult {
  fit::Vector<T, mahi_samples> amplitudes;
  T chi2;
  T flags;  ///< The sum of the flag bits that the fit sets.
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
  // The pulses are stored end to end.
  static constexpr int first_shape(int pulse) {
    constexpr std::array<int, size + 1> starts{0, 6, 13, 20, 26, 31, 35, 38, 40};
    return starts[pulse];
  }
  static constexpr int first_covariance(int pulse) {
    constexpr std::array<int, size + 1> starts{0, 21, 49, 77, 98, 113, 123, 129, 132};
    return starts[pulse];
  }
  /// A GPU thread has too few registers to keep the covariances, so it computes them again in each pass.
  static constexpr bool keeps_covariances = !std::is_arithmetic_v<T>;

  Input input;
  fit::Vector<T, 40> shapes;
  fit::Vector<T, keeps_covariances ? 132 : 1> covariances;
  MahiResult<T> result;
  T earlier_chi2;
  T passes;

  [[nodiscard]] FEDRECO_INLINE T data(int sample) const { return input[Input::signals + sample]; }
  [[nodiscard]] FEDRECO_INLINE T shape(int pulse, int sample) const {
    return shapes[first_shape(pulse) + sample - first_sample(pulse)];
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
    if constexpr (keeps_covariances) {
      for_each_element(calibration,
                       [&](int pulse, int i, int j, T value) { covariances[covariance_place(pulse, i, j)] = value; });
    }
    result = {{},
              fit::splat<T>(first_chi2),
              fit::splat<T>(calibration.settings.chi2_switch > 0 ? float{flag::one_pulse} : 0.0F)};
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

  static constexpr int covariance_place(int pulse, int i, int j) {
    return first_covariance(pulse) + fit::triangle_index(i - first_sample(pulse), j - first_sample(pulse));
  }

  /// Sets the shapes, and calls `visit(pulse, i, j, value)` for the lower triangle of each pulse's covariance.
  template <class Visit>
  FEDRECO_INLINE void for_each_element(const Calibration& calibration, Visit visit) {
    FEDRECO_UNROLL
    for (int pulse = 0; pulse < size; ++pulse) {
      const Pulse<T> own(input, pulse, calibration);
      const int end = end_sample(pulse);
      FEDRECO_UNROLL
      for (int i = first_sample(pulse); i < end; ++i) {
        shapes[first_shape(pulse) + i - first_sample(pulse)] = own.shape[Pulse<T>::place(pulse, i)];
        FEDRECO_UNROLL
        for (int j = first_sample(pulse); j <= i; ++j)
          visit(pulse, i, j, own.covariance(Pulse<T>::place(pulse, i), Pulse<T>::place(pulse, j)));
      }
    }
  }

  FEDRECO_INLINE fit::Symmetric<T, size> covariance_for(const fit::Vector<T, size>& pulses,
                                                        const Calibration& calibration, bool is_first) {
    fit::Symmetric<T, size> covariance;
    fit::Vector<T, size> squares;
    FEDRECO_UNROLL
    for (int i = 0; i < size; ++i) {
      squares[i] = pulses[i] * pulses[i];
      FEDRECO_UNROLL
      for (int j = 0; j <= i; ++j)
        covariance(i, j) = input[j == i       ? Input::variances + i
                                 : j == i - 1 ? Input::neighbours + j
                                              : int{Input::common}];
    }
    const auto add = [&](int pulse, int i, int j, T value) {
      covariance(i, j) = fit::plus_product(covariance(i, j), squares[pulse], value);
    };
    if constexpr (keeps_covariances) {
      if (is_first) return covariance;
      FEDRECO_UNROLL
      for (int i = 0; i < size; ++i) {
        FEDRECO_UNROLL
        for (int j = 0; j <= i; ++j) {
          FEDRECO_UNROLL
          for (int pulse = 0; pulse < size; ++pulse) {
            if (j >= first_sample(pulse) && i < end_sample(pulse))
              add(pulse, i, j, covariances[covariance_place(pulse, i, j)]);
          }
        }
      }
    } else {
      FEDRECO_UNROLL
      for (int place = 0; place < Input::count; ++place) fit::forget(input.values[place]);
      for_each_element(calibration, add);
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
