#pragma once

// Makes a calibrated hit from a fitted amplitude and time.

#include "core/simd/logarithm.hpp"
#include "ecal/calibration.hpp"
#include "ecal/digi.hpp"
#include "ecal/flags.hpp"

namespace fedreco::ecal {

struct Hit {
  float energy;
  float time;
  std::uint32_t flags;
  std::uint32_t extra;
};

/// Interpolates linearly between three points, and is constant outside them. An event without a time gets the value
/// of the middle point.
constexpr float interpolate(const std::array<float, laser_points>& values,
                            const std::array<std::uint64_t, laser_points>& times, std::uint64_t time) {
  if (time == 0) return values[1];
  if (time <= times[0]) return values[0];
  if (time >= times[2]) return values[2];
  const int first = time < times[1] ? 0 : 1;
  return values[first] + static_cast<float>(time - times[first]) / static_cast<float>(times[first + 1] - times[first]) *
                             (values[first + 1] - values[first]);
}

/// The factor that corrects for a crystal's loss of transparency. It is 1 if a sequence starts and ends at one time.
FEDRECO_DEVICE inline float laser_factor(const LaserConstants& constants, const LaserTimes& times, std::uint64_t time) {
  if (constants.reference == 0 || times.response[0] == times.response[2] || times.linear[0] == times.linear[2])
    return 1;
  const float response = interpolate(constants.response, times.response, time) / constants.reference;
  float linear = interpolate(constants.linear, times.linear, time) / constants.reference;
  if (linear < 0.1F || linear > 2) linear = 1;
  if (!(response > 0)) return 1;
  return lanes::exp2(-constants.alpha * lanes::log2(response / linear)) / linear;
}

/// The correction of the time for a given amplitude, in ns.
constexpr float time_bias(const Part& part, float amplitude) {
  int below = 0;
  for (int step = time_bias_points / 2; step > 0; step /= 2)
    below += part.bias_amplitude[below + step] <= amplitude ? step : 0;
  const float beyond = amplitude - part.bias_amplitude[below];
  if (beyond <= 0 || below == time_bias_points - 1) return part.bias[below];
  const float length = part.bias_amplitude[below + 1] - part.bias_amplitude[below];
  return part.bias[below] + beyond / length * (part.bias[below + 1] - part.bias[below]);
}

/// Rounds to the nearest integer; 0.5 becomes 1.
constexpr std::uint32_t rounded(float positive) {
  const auto whole = static_cast<std::uint32_t>(positive);
  return whole + (positive - static_cast<float>(whole) >= 0.5F ? 1 : 0);
}

/// Packs the time's error, given in samples, into three bits of exponent and five bits of mantissa.
constexpr std::uint32_t jitter_error_byte(float error) {
  const float picoseconds = error * 25'000;
  if (!(picoseconds > 0)) return 0;
  if (picoseconds >= 5000) return 0xFF;
  const float value = picoseconds / 1.26008F;
  unsigned exponent = 0;
  for (unsigned bit = 0; bit < 7; ++bit) exponent += value >= static_cast<float>(32U << bit) ? 1 : 0;
  const std::uint32_t byte = (exponent << 5U | rounded(value / static_cast<float>(1U << exponent))) & 0xFFU;
  return byte == 0xFF ? 0xFE : byte == 0 ? 1 : byte;
}

/// Packs the energy's error into three bits of decimal exponent and ten bits of mantissa.
constexpr std::uint32_t energy_error_field(float error) {
  if (!(error > 0.001F)) return 0;
  constexpr std::array<float, 9> limits{1e-2F, 1e-1F, 1, 1e1F, 1e2F, 1e3F, 1e4F, 1e5F, 1e6F};
  constexpr std::array<float, 10> scales{1e5F, 1e4F, 1e3F, 1e2F, 1e1F, 1, 1e-1F, 1e-2F, 1e-3F, 1e-4F};
  unsigned exponent = 0;
  while (exponent < limits.size() && !(error < limits[exponent])) ++exponent;
  return (exponent << 10U | rounded((error < 1e12F ? error : 1e12F) * scales[exponent])) & 0x1FFFU;
}

constexpr std::uint32_t extra_word(float chi2, float energy_error, float jitter_error) {
  return rounded((chi2 < 64 ? chi2 : 64) / 64 * 127) | energy_error_field(energy_error) << 8U |
         jitter_error_byte(jitter_error) << 24U;
}

FEDRECO_DEVICE inline bool is_out_of_time(const Amplitude& amplitude, float time, const Crystal& crystal,
                                          const Part& part) {
  if (!(amplitude.value > part.out_of_time_threshold * crystal.rms[0])) return false;
  const float noise = part.time_noise_term * crystal.rms[0] / amplitude.value;
  const float sigma = std::sqrt(part.time_constant_term * part.time_constant_term + noise * noise);
  const int limit = ((amplitude.flags & flag::gain_switch) != 0 ? 2 : 0) + (time > 0 ? 1 : 0);
  return std::abs(time) > part.out_of_time_sigmas[limit] * sigma;
}

/// The rows of the calibration that apply to one crystal.
struct HitConstants {
  const Crystal& crystal;
  const Part& part;
  const LaserConstants& laser;
  const LaserTimes& laser_times;
};

FEDRECO_DEVICE inline Hit make_hit(const Amplitude& amplitude, const PeakTime& peak, std::uint64_t event_time,
                                   const HitConstants& constants) {
  constexpr float sample_ns = 25;
  const Crystal& crystal = constants.crystal;
  const Part& part = constants.part;
  Hit hit{0, crystal.time_shift, amplitude.flags, 0};
  float jitter_error = 0;
  if ((amplitude.flags & flag::saturated) == 0) {
    const float time = sample_ns * (peak.value - Samples::peak) + crystal.time_shift;
    const float constant = part.time_constant_term / sample_ns;
    hit.time = time + time_bias(part, amplitude.value);
    hit.flags |= is_out_of_time(amplitude, time, crystal, part) ? flag::out_of_time : 0;
    jitter_error = std::sqrt(peak.error * peak.error + constant * constant);
  }
  const float laser = laser_factor(constants.laser, constants.laser_times, event_time);
  hit.energy = amplitude.value * part.adc_to_gev * (crystal.intercalib * laser);
  if (!lanes::is_finite(hit.energy)) {
    hit.energy = 0;
    hit.flags |= flag::poor_reco;
  }
  if ((hit.flags & (flag::poor_reco | flag::saturated | flag::out_of_time)) == 0) hit.flags |= flag::good;
  const bool lacks_time = event_time == 0 && constants.laser.response[0] != constants.laser.response[2];
  if (lacks_time || laser < part.laser_limits[0] || laser > part.laser_limits[1]) hit.flags |= flag::poor_calibration;
  hit.flags |= crystal.status_flags;
  hit.extra =
      extra_word(amplitude.chi2, amplitude.error * part.adc_to_gev * (crystal.intercalib * laser), jitter_error);
  return hit;
}

}  // namespace fedreco::ecal
