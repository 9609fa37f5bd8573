#pragma once

// The ratio method finds the time of a pulse's peak from the ratios of its samples.
// T is a float, or a SIMD vector with one digi per lane.

#include <numbers>

#include "core/simd/logarithm.hpp"
#include "core/simd/rows.hpp"
#include "ecal/calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

inline constexpr int pair_count = sample_count * (sample_count - 1) / 2;
inline constexpr float no_chi2 = 1e38F;

/// A digi's samples and their errors. The pedestal is subtracted; it comes from the digi's first samples if possible.
template <class T>
struct TimingSamples {
  std::array<T, 2 * sample_count + 2> values;

  static constexpr int first_error = sample_count;
  static constexpr int at_pedestal_variance = 2 * sample_count;  ///< 1 over the number of samples in the pedestal.
  static constexpr int at_peak_error = 2 * sample_count + 1;

  [[nodiscard]] constexpr T signal(int sample) const { return values[sample]; }
  [[nodiscard]] constexpr T error(int sample) const { return values[first_error + sample]; }

  /// For a digi whose samples are all used, and of gain 12.
  FEDRECO_INLINE static TimingSamples plain(const std::array<T, sample_count>& adc, T rms) {
    const T rise = adc[1] - adc[0];
    const auto is_level = lanes::abs(rise) < 3 * rms;
    const T pedestal = is_level ? adc[0] + rise / 2 : adc[0];
    TimingSamples out;
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      out.values[i] = adc[i] - pedestal;
      out.values[first_error + i] = rms;
    }
    out.values[at_pedestal_variance] = is_level ? fit::splat<T>(0.5F) : fit::splat<T>(1);
    out.values[at_peak_error] = rms;
    return out;
  }
};

FEDRECO_INLINE TimingSamples<float> timing_samples(const Samples& samples, const Crystal& crystal, const Part& part) {
  using Layout = TimingSamples<float>;
  if (part.uses_all_samples() && samples.is_all_gain_12()) {
    std::array<float, sample_count> adc;
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) adc[i] = static_cast<float>(samples.adc(i));
    return Layout::plain(adc, crystal.rms[0]);
  }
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

  FEDRECO_INLINE static WeightedSamples of(const TimingSamples<T>& samples) {
    WeightedSamples weighted;
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      weighted.signal[i] = samples.signal(i);
      weighted.weight[i] = 1.0F / (samples.error(i) * samples.error(i));
    }
    return weighted;
  }

  /// Fits the amplitude of a given shape. Chi2 is summed from the residuals, so that float is precise enough.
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

  /// Fits the amplitude of the model pulse that peaks at the time `peak`.
  [[nodiscard]] FEDRECO_INLINE Fit fit_pulse(T peak, const Part& part) const {
    const float rate = 1 / (part.alpha * part.beta);
    const float decay = -part.alpha * std::numbers::log2e_v<float>;
    fit::Vector<T, sample_count> shape;
    // Two loops are faster than one, because a CPU overlaps short chains of dependent operations better.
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

/// Rates the times that the pairs of samples give. It finds the same chi2 as fit_pulse, except for rounding, in half
/// the operations.
template <class T>
struct PairRating {
  fit::Vector<T, sample_count> signal;  ///< Both are in units of each sample's error.
  fit::Vector<T, sample_count> decay;

  FEDRECO_INLINE static fit::Vector<T, sample_count> inverse_errors(const TimingSamples<T>& samples) {
    fit::Vector<T, sample_count> inverse;
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) inverse[i] = 1.0F / samples.error(i);
    return inverse;
  }

  FEDRECO_INLINE static PairRating of(const TimingSamples<T>& samples,
                                      const fit::Vector<T, sample_count>& inverse_errors, const ModelPulse& model) {
    PairRating rating;
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      rating.signal[i] = samples.signal(i) * inverse_errors[i];
      rating.decay[i] = model.decay[i] * inverse_errors[i];
    }
    return rating;
  }

  /// The model pulse in one sample, in units of its error. `decay` is the digi's value for that sample.
  FEDRECO_INLINE static T shape_at(int sample, T peak, T decay, const ModelPulse& model) {
    return lanes::power(static_cast<float>(sample) - (peak - model.rise_time), model.rise) * decay;
  }

  /// Returns no_chi2 if the pair does not count.
  FEDRECO_INLINE static T chi2(const fit::Vector<T, sample_count>& shape, const fit::Vector<T, sample_count>& data,
                               T peak_error) {
    T overlap{};
    T norm{};
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      overlap = fit::plus_product(overlap, shape[i], data[i]);
      norm = fit::plus_product(norm, shape[i], shape[i]);
    }
    const T amplitude = norm > T{} ? overlap / norm : T{};
    std::array<T, 2> sums{};
    FEDRECO_UNROLL
    for (int i = 0; i < sample_count; ++i) {
      const T rest = fit::minus_product(data[i], amplitude, shape[i]);
      sums[i % 2] = fit::plus_product(sums[i % 2], rest, rest);
    }
    const T sum = (sums[0] + sums[1]) * 0.1F;
    return peak_error > T{} && sum > T{} ? sum : fit::splat<T>(no_chi2);
  }
};

/// A mean that weights each value by its inverse variance.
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

/// Returns how long before the peak two adjacent samples have the given ratio, and the derivative of that time.
/// The polynomial's terms nearly cancel, so the rounding error in float is 1e-5 samples.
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

/// The values that all pairs with the same later sample share.
template <class T>
struct LaterSample {
  int index;
  T signal;
  T inverse;
  T relative_error;

  FEDRECO_INLINE LaterSample(const TimingSamples<T>& samples, int sample)
      : index(sample),
        signal(samples.signal(sample)),
        inverse(1.0F / lanes::max(signal, fit::splat<T>(1.0F))),
        relative_error(samples.error(sample) * inverse) {}
};

inline constexpr float least_ratio = 0.001F;

/// A pair of samples that passed the cuts. Each SIMD lane may hold another pair.
template <class T>
struct UsablePair {
  T ratio;
  T variance;
  T earlier;
  T apart;
  T highest_ratio;

  /// The first half of peak_time, for the ratio minus and plus its error. A CPU overlaps the halves better in two
  /// loops.
  [[nodiscard]] FEDRECO_INLINE std::array<T, 2> exponents(const Part& part) const {
    const T spread = lanes::sqrt(variance);
    const auto exponent_at = [&](T value) {
      const T limited = lanes::min(lanes::max(value, fit::splat<T>(least_ratio)), highest_ratio);
      return (apart / part.beta * std::numbers::log2e_v<float> - lanes::log2(limited)) * (1 / part.alpha);
    };
    return {exponent_at(ratio - spread), exponent_at(ratio + spread)};
  }

  /// Returns the peak time of the model pulse, and its error. The error is 0 if the pair gives no time.
  [[nodiscard]] FEDRECO_INLINE std::array<T, 2> peak_time(std::array<T, 2> exponents, const Part& part) const {
    const auto time_at = [&](T exponent) {
      return (earlier + part.model.rise_time) - apart / (lanes::exp2(exponent) - 1.0F);
    };
    const T first = time_at(exponents[0]);
    const T second = time_at(exponents[1]);
    const T time = (first + second) * 0.5F;
    return {time, time > T{} ? lanes::abs(first - second) * 0.5F : T{}};
  }
};

/// The ratio of an earlier sample to a later one.
template <class T>
struct SampleRatio {
  int earlier;
  int apart;
  T ratio;
  T variance;
  fit::MaskOf<T> is_usable;

  FEDRECO_INLINE SampleRatio(const TimingSamples<T>& samples, int sample, const LaterSample<T>& later, const Part& part)
      : earlier(sample),
        apart(later.index - sample),
        ratio(samples.signal(sample) / lanes::max(later.signal, fit::splat<T>(1.0F))) {
    constexpr float rounding_error = 0.289F;
    const T own = samples.error(sample) * later.inverse;
    const T shared = later.relative_error * (ratio - 1.0F);
    const T rounding = later.inverse * rounding_error;
    variance = own * own + ratio * ratio * later.relative_error * later.relative_error +
               shared * shared * samples.values[TimingSamples<T>::at_pedestal_variance] + rounding * rounding;
    const float highest = part.highest_ratio[apart];
    is_usable = lanes::min(samples.signal(sample), later.signal) > 1.0F && variance < 1.0F && ratio > least_ratio &&
                ratio < highest;
  }

  [[nodiscard]] FEDRECO_INLINE UsablePair<T> usable(const Part& part) const {
    return {ratio, variance, fit::splat<T>(earlier), fit::splat<T>(apart), fit::splat<T>(part.highest_ratio[apart])};
  }

  /// Adds the time from the polynomial, which is more precise for large pulses. The samples must be adjacent.
  FEDRECO_INLINE void add_polynomial_time(const Part& part, WeightedMean<T>& mean) const {
    const auto [before, slope] = ratio_polynomial(ratio, part);
    const auto counts = is_usable && ratio >= part.ratio_limits[0] && ratio <= part.ratio_limits[1] && slope != T{};
    mean.add_if(counts, static_cast<float>(earlier) - before, lanes::sqrt(variance) * slope);
  }
};

/// Both schedules add the pairs in the same order: by later sample, then by earlier sample.
template <class T>
struct PairMeans {
  static constexpr float chi2_window = 1;
  WeightedMean<T> of_best;        ///< Of the pairs whose chi2 is within chi2_window of the least positive chi2.
  WeightedMean<T> of_neighbours;  ///< Of the polynomial's times for adjacent samples.
};

/// Combines the two means. Returns the peak time and its error.
template <class T>
FEDRECO_INLINE std::array<T, 2> ratio_time(const TimingSamples<T>& samples, const PairMeans<T>& means,
                                           const Part& part) {
  const auto weighted = WeightedSamples<T>::of(samples);
  fit::Vector<T, sample_count> flat;
  FEDRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) flat[i] = fit::splat<T>(1.0F);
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

}  // namespace fedreco::ecal
