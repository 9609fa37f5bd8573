#pragma once

// The time of a pulse's peak, from the ratios of its samples. T is a float, or SIMD lanes with a digi each.

#include <numbers>

#include "core/lane_logarithm.hpp"
#include "core/lane_rows.hpp"
#include "ecal/calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

inline constexpr int pair_count = sample_count * (sample_count - 1) / 2;
inline constexpr std::uint64_t all_pairs = ~std::uint64_t{0};
inline constexpr float no_chi2 = 1e38F;

/// A digi above its own pedestal.
template <class T>
struct TimingSamples {
  std::array<T, 24> values;

  static constexpr int first_error = sample_count;
  static constexpr int at_pedestal_variance = 2 * sample_count;  ///< 1 over the number of samples in the pedestal.
  static constexpr int at_peak_error = 2 * sample_count + 1;

  [[nodiscard]] FEDRECO_INLINE T signal(int sample) const { return fit::pick<sample_count>(values.data(), sample); }
  [[nodiscard]] FEDRECO_INLINE T error(int sample) const {
    return fit::pick<sample_count>(&values[first_error], sample);
  }
};

FEDRECO_INLINE TimingSamples<float> timing_samples(const Samples& samples, const Crystal& crystal, const Part& part) {
  using Layout = TimingSamples<float>;
  const auto is_used = [&](int i) { return (part.sample_mask >> (sample_count - 1 - i) & 1U) != 0; };
  float pedestal = crystal.pedestal[0];
  Layout out{};
  out.values[Layout::at_pedestal_variance] = 1;
  if (samples.gain_id(0) == 1 && is_used(0)) {
    pedestal = static_cast<float>(samples.adc(0));
    const float rise = static_cast<float>(samples.adc(1)) - pedestal;
    if (samples.gain_id(1) == 1 && is_used(1) && rise < 3 * crystal.rms[0] && -rise < 3 * crystal.rms[0]) {
      pedestal += rise / 2;
      out.values[Layout::at_pedestal_variance] = 0.5F;
    }
  }
  if (part.sample_mask == 0x3FF && samples.is_all_gain_12()) {
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      out.values[i] = static_cast<float>(samples.adc(i)) - pedestal;
      out.values[Layout::first_error + i] = crystal.rms[0];
    }
    out.values[Layout::at_peak_error] = crystal.rms[0];
    return out;
  }
  float highest = -1e30F;
  FEDRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) {
    const int id = samples.gain_id(i);
    const int gain = samples.gain(i);
    const bool is_blank = id == 0 || !is_used(i);
    const float signal =
        is_blank
            ? 1e-9F
            : (static_cast<float>(samples.adc(i)) - (id == 1 ? pedestal : crystal.pedestal[gain])) * crystal.gain[gain];
    const float error = is_blank ? 1e9F : crystal.rms[gain] * crystal.gain[gain];
    if (signal > highest) out.values[Layout::at_peak_error] = error;
    highest = signal > highest ? signal : highest;
    // The barrel's amplifier lags just before it switches gain.
    const bool lags = part.is_barrel && i + 1 < sample_count && id != 0 && samples.gain_id(i + 1) > id;
    out.values[i] = lags ? 1e-9F : signal;
    out.values[Layout::first_error + i] = lags ? 1e9F : error;
  }
  return out;
}

template <class T>
struct WeightedSamples {
  fit::Vector<T, sample_count> signal;
  fit::Vector<T, sample_count> weight;

  struct Fit {
    T amplitude;
    T chi2;
    T norm;
  };

  /// The best multiple of a shape. Chi2 is summed from the residuals, which float can hold.
  [[nodiscard]] FEDRECO_INLINE Fit fit_shape(const fit::Vector<T, sample_count>& shape) const {
    T overlap{};
    T norm{};
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      const T weighted = weight[i] * shape[i];
      overlap = fit::plus_product(overlap, weighted, signal[i]);
      norm = fit::plus_product(norm, weighted, shape[i]);
    }
    const T amplitude = norm > T{} ? overlap / norm : T{};
    T sum{};
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      const T rest = fit::minus_product(signal[i], amplitude, shape[i]);
      sum = fit::plus_product(sum, weight[i] * rest, rest);
    }
    return {amplitude, sum * 0.1F, norm};
  }

  /// The model pulse that peaks at that time.
  [[nodiscard]] FEDRECO_INLINE Fit fit_pulse(T peak, const Part& part) const {
    const float rate = 1 / (part.alpha * part.beta);
    const float decay = -part.alpha * std::numbers::log2e_v<float>;
    fit::Vector<T, sample_count> shape;
    // In two loops, since a CPU can overlap more of the shorter chains.
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      const T u = (static_cast<float>(i) - peak) * rate;
      shape[i] = fit::plus_product(u * decay, lanes::log2(u + 1.0F), fit::splat<T>(part.alpha));
    }
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      const T value = lanes::exp2(shape[i]);
      shape[i] = (static_cast<float>(i) - peak) * rate + 1.0F > 1e-6F ? value : T{};
    }
    return fit_shape(shape);
  }
};

/// A mean by inverse variance.
template <class T>
struct WeightedMean {
  T sum{};
  T weight{};

  FEDRECO_INLINE void add_if(fit::MaskOf<T> counts, T value, T error) {
    const T own = 1.0F / (error * error);
    sum += counts ? value * own : T{};
    weight += counts ? own : T{};
  }
  [[nodiscard]] FEDRECO_INLINE T value() const { return sum / weight; }
  [[nodiscard]] FEDRECO_INLINE T error() const { return 1.0F / lanes::sqrt(weight); }
};

/// The time before the peak at which two neighbouring samples have that ratio, and its slope. The polynomial's terms
/// nearly cancel, which costs float 1e-5 samples.
template <class T>
FEDRECO_INLINE std::array<T, 2> ratio_polynomial(T ratio, const Part& part) {
  T value{};
  T slope{};
  FEDRECO_UNROLL
  for (int power = 7; power >= 0; --power) {
    slope = fit::plus_product(value, slope, ratio);
    value = fit::plus_product(fit::splat<T>(static_cast<float>(part.polynomial[power])), value, ratio);
  }
  return {value, slope};
}

/// Calls `visit(pair, time, error)` for the `wanted` pairs that any lane can use; in the other lanes the error is 0.
/// Returns the mean of the neighbouring pairs by the polynomial, which is better for large pulses.
template <class T, class Visit>
FEDRECO_INLINE WeightedMean<T> time_pairs(const TimingSamples<T>& samples, const Part& part, std::uint64_t wanted,
                                          Visit visit) {
  WeightedMean<T> of_neighbours;
  constexpr float least_ratio = 0.001F;
  constexpr float rounding_error = 0.289F;
  for (int j = 1; j < sample_count; ++j) {
    const T later = samples.signal(j);
    if (!lanes::any(later > 1.0F)) continue;
    const T inverse = 1.0F / lanes::max(later, fit::splat<T>(1.0F));
    const T later_error = samples.error(j) * inverse;
    for (int i = 0; i < j; ++i) {
      const int pair = fit::triangle_index(j - 1, i);
      if ((wanted >> pair & 1U) == 0 || !lanes::any(lanes::min(samples.signal(i), later) > 1.0F)) continue;
      const T ratio = samples.signal(i) / lanes::max(later, fit::splat<T>(1.0F));
      const T own = samples.error(i) * inverse;
      const T shared = later_error * (ratio - 1.0F);
      const T rounding = inverse * rounding_error;
      const T variance = own * own + ratio * ratio * later_error * later_error +
                         shared * shared * samples.values[TimingSamples<T>::at_pedestal_variance] + rounding * rounding;
      const float highest = part.highest_ratio[j - i];
      const auto is_usable =
          lanes::min(samples.signal(i), later) > 1.0F && variance < 1.0F && ratio > least_ratio && ratio < highest;
      if (!lanes::any(is_usable)) continue;
      const T spread = lanes::sqrt(variance);
      const auto apart = static_cast<float>(j - i);
      const auto time_at = [&](T value) {
        const T limited = lanes::min(lanes::max(value, fit::splat<T>(least_ratio)), fit::splat<T>(highest));
        const T exponent = (apart / part.beta * std::numbers::log2e_v<float> - lanes::log2(limited)) * (1 / part.alpha);
        return (static_cast<float>(i) + part.alpha * part.beta) - apart / (lanes::exp2(exponent) - 1.0F);
      };
      const T first = time_at(ratio - spread);
      const T second = time_at(ratio + spread);
      const T time = (first + second) * 0.5F;
      visit(pair, time, is_usable && time > T{} ? lanes::abs(first - second) * 0.5F : T{});
      if (j == i + 1) {
        const auto [before, slope] = ratio_polynomial(ratio, part);
        const auto counts = is_usable && ratio >= part.ratio_limits[0] && ratio <= part.ratio_limits[1] && slope != T{};
        of_neighbours.add_if(counts, static_cast<float>(i) - before, spread * slope);
      }
    }
  }
  return of_neighbours;
}

template <class T>
struct PairMeans {
  static constexpr float chi2_window = 1;
  WeightedMean<T> of_best;  ///< Of the pairs at whose time a pulse fits within that window of the least positive chi2.
  WeightedMean<T> of_neighbours;
};

/// The time and its error. `average(weighted)` gives the PairMeans.
template <class T, class Average>
FEDRECO_INLINE std::array<T, 2> ratio_time(const TimingSamples<T>& samples, const Part& part, Average average) {
  WeightedSamples<T> weighted;
  fit::Vector<T, sample_count> flat;
  FEDRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) {
    weighted.signal[i] = samples.signal(i);
    weighted.weight[i] = 1.0F / (samples.error(i) * samples.error(i));
    flat[i] = fit::splat<T>(1.0F);
  }
  const PairMeans<T> means = average(weighted);
  const WeightedMean<T> mean = means.of_best;
  const WeightedMean<T> of_neighbours = means.of_neighbours;
  const auto has_pairs = mean.weight > T{};
  const auto pulse = weighted.fit_pulse(has_pairs ? mean.value() : T{}, part);

  const T significance = pulse.amplitude / samples.values[TimingSamples<T>::at_peak_error];
  const T share = lanes::min((significance - 5.0F) * 0.2F, fit::splat<T>(1.0F));
  const auto blend = [&](T by_model, T by_polynomial) {
    return share > T{} && of_neighbours.weight > T{} ? by_model * (1.0F - share) + by_polynomial * share : by_model;
  };
  const T time = blend(mean.value(), of_neighbours.value());
  const T error = blend(mean.error(), of_neighbours.error());
  const auto is_found =
      has_pairs && pulse.norm > T{} && pulse.chi2 <= weighted.fit_shape(flat).chi2 && lanes::is_finite(time + error);
  return {is_found ? time : fit::splat<T>(PeakTime::failed().value),
          is_found ? error : fit::splat<T>(PeakTime::failed().error)};
}

/// A GPU thread has no registers for a list of pairs. It notes in bits which may count, and works those out again.
FEDRECO_INLINE PairMeans<float> average_pairs(const TimingSamples<float>& samples,
                                              const WeightedSamples<float>& weighted, const Part& part) {
  PairMeans<float> means;
  float least = no_chi2;
  std::uint64_t candidates = 0;
  std::uint64_t certain = 0;  // Those noted since `least` last fell.
  means.of_neighbours = time_pairs(samples, part, all_pairs, [&](int pair, float time, float error) {
    const float chi2 = error > 0 ? weighted.fit_pulse(time, part).chi2 : 0;
    const bool has_chi2 = chi2 > 0 && chi2 < no_chi2;
    if (!has_chi2 || chi2 - least >= PairMeans<float>::chi2_window) return;
    if (least - chi2 >= PairMeans<float>::chi2_window) candidates = 0;
    if (chi2 < least) certain = 0;
    least = lanes::min(chi2, least);
    candidates |= std::uint64_t{1} << pair;
    certain |= std::uint64_t{1} << pair;
  });
  time_pairs(samples, part, candidates, [&](int pair, float time, float error) {
    means.of_best.add_if(
        (certain >> pair & 1U) != 0 || weighted.fit_pulse(time, part).chi2 - least < PairMeans<float>::chi2_window,
        time, error);
  });
  return means;
}

/// For one digi.
FEDRECO_INLINE PeakTime ratio_time(const Digi& digi, const Calibration& calibration) {
  const Part& part = calibration.part_of(digi.crystal);
  const TimingSamples<float> samples = timing_samples(digi.samples, calibration.crystals[digi.crystal], part);
  const auto found = ratio_time(
      samples, part, [&](const WeightedSamples<float>& weighted) { return average_pairs(samples, weighted, part); });
  return {found[0], found[1]};
}

}  // namespace fedreco::ecal
