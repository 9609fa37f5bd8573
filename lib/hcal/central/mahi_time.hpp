#pragma once

// The two methods for the arrival time of a fitted pulse: correlation and derivative.

#include "hcal/central/mahi.hpp"

namespace fedreco::hcal {

template <class T>
struct BestShift {
  T correlation;
  T shift;
};

/// Finds the delay, in whole ns, at which a single pulse correlates best with samples 1 to 6. In a tie, the smallest
/// delay wins. The search can be divided among the SIMD lanes of T, or among `parts` threads, of which this one is
/// number `part`. Each lane or thread then returns the best of its own delays.
template <class T>
KOKKOS_FUNCTION BestShift<T> best_shift(const MahiInput<float>& input, float amplitude, const Calibration& calibration,
                                        int part = 0, int parts = 1) {
  using Input = MahiInput<float>;
  constexpr int first_shift = -75;
  constexpr int end_shift = 125;
  const PulseTables& pulse = calibration.pulses(static_cast<int>(input[Input::first_row]) / pulse_table_floats);
  const float delay = time_slew(amplitude, calibration.settings.slew);
  const T fraction = lanes::splat<T>(delay - lanes::truncated(delay));
  const int origin = PulseTables::origin + static_cast<int>(delay) + sample_ns * static_cast<int>(input[Input::soi]);
  BestShift<T> best{};
  for (int first = first_shift + part * lanes::width_of<T>; first < end_shift; first += parts * lanes::width_of<T>) {
    T overlap{};
    T norm{};
    FEDRECO_UNROLL
    for (int i = 1; i < mahi_samples - 1; ++i) {
      const float* at = &pulse.by_delay[origin + first - sample_ns * i];
      const T before = lanes::floats_at<T>(at);
      const T share = fit::plus_product(before, fraction, lanes::floats_at<T>(at + 1) - before);
      overlap = fit::plus_product(overlap, share, lanes::splat<T>(input[Input::signals + i]));
      norm = fit::plus_product(norm, share, share);
    }
    const T shift = lanes::lane_numbers<T>() + static_cast<float>(first);
    const T correlation = overlap / lanes::sqrt(norm);
    const auto is_better = norm > T{} && correlation > best.correlation && shift < float{end_shift};
    best = {is_better ? correlation : best.correlation, is_better ? shift : best.shift};
  }
  return best;
}

/// Runs best_shift in the SIMD lanes of T, and returns the best delay of all lanes.
template <class T>
float correlation_time(const MahiInput<float>& input, float amplitude, const Calibration& calibration) {
  const auto [correlation, shift] = best_shift<T>(input, amplitude, calibration);
  int winner = 0;
  for (int lane = 1; lane < lanes::width_of<T>; ++lane) {
    const float lead = lanes::in_lane(correlation, lane) - lanes::in_lane(correlation, winner);
    if (lead > 0 || (lead == 0 && lanes::in_lane(shift, lane) < lanes::in_lane(shift, winner))) winner = lane;
  }
  return lanes::in_lane(shift, winner);
}

/// Fits a time shift for every pulse to the residuals, and returns the shift of the in-time pulse. The normal equations
/// need double precision.
template <class T = double>
KOKKOS_FUNCTION float derivative_time(const MahiInput<float>& input, const MahiResult<float>& fitted,
                                      const Calibration& calibration) {
  using Input = MahiInput<float>;
  constexpr float limit = 12.5F;
  std::array<fit::Vector<T, mahi_samples>, mahi_samples> slopes{};
  fit::Vector<T, mahi_samples> excess;
  for (int i = 0; i < mahi_samples; ++i) excess[i] = -input[Input::signals + i];
  for (int pulse = 0; pulse < mahi_samples; ++pulse) {
    const auto own = Pulse<float>::of(input, pulse, calibration);
    for (int i = Pulse<float>::first_sample(pulse); i < Pulse<float>::end_sample(pulse); ++i) {
      const int place = Pulse<float>::place(pulse, i);
      slopes[pulse][i] =
          (T{own.early[place]} - own.late[place]) / (2 * input[Input::time_spread]) * fitted.amplitudes[pulse];
      excess[i] += T{own.shape[place]} * fitted.amplitudes[pulse];
    }
  }
  fit::NormalEquations<T, mahi_samples> equations{};
  for (int pulse = 0; pulse < mahi_samples; ++pulse) {
    for (int i = 0; i < mahi_samples; ++i) {
      equations.vector[pulse] += slopes[pulse][i] * excess[i];
      for (int other = 0; other <= pulse; ++other)
        equations.matrix(pulse, other) += slopes[pulse][i] * slopes[other][i];
    }
  }
  fit::Cholesky<T, mahi_samples> factors;
  factors.factor(equations.matrix);
  factors.solve(equations.vector);
  return static_cast<float>(
      lanes::min(lanes::max(equations.vector[static_cast<int>(input[Input::soi])], T{-limit}), T{limit}));
}

}  // namespace fedreco::hcal
