#pragma once

#include "ecal/conditions.hpp"

namespace fedreco::ecal {

/// A crystal's samples as the DCC sends them: the ADC count in bits 11:0, and the gain id in 13:12.
struct Samples {
  std::array<std::uint16_t, sample_count> words;

  /// The sample in which an in-time pulse peaks.
  static constexpr int peak = 5;

  [[nodiscard]] constexpr int adc(int sample) const { return words[sample] & 0xFFF; }
  /// The gain id is 1 for x12, 2 for x6, 3 for x1, and 0 if saturated.
  [[nodiscard]] constexpr int gain_id(int sample) const { return words[sample] >> 12 & 3; }
  /// The index into a crystal's constants: 0 for x12, 1 for x6, and 2 for x1 or a saturated sample.
  [[nodiscard]] constexpr int gain(int sample) const {
    return (gain_id(sample) + 3) % 4 - (gain_id(sample) == 0 ? 1 : 0);
  }

  [[nodiscard]] constexpr bool is_all_gain_12() const {
    unsigned other = 0;
    for (const std::uint16_t word : words) other |= word ^ 0x1000U;
    return (other & 0x3000U) == 0;
  }

  static constexpr std::uint16_t word(int adc, int gain_id) { return static_cast<std::uint16_t>(gain_id << 12 | adc); }
  bool operator==(const Samples&) const = default;
};

struct alignas(8) Digi {
  std::uint32_t crystal;  ///< The dense index.
  Samples samples;

  bool operator==(const Digi&) const = default;
};

/// The result of the multifit, in ADC counts of gain 12.
struct alignas(16) Amplitude {
  float value;
  float error;  ///< 0 if ecal.amplitude_error is off, or if the error could not be computed.
  float chi2;
  std::uint32_t flags;
};

/// The result of the ratio method, in units of one sample (25 ns).
struct alignas(8) PeakTime {
  float value;
  float error;

  static constexpr PeakTime failed() { return {Samples::peak, -999}; }
};

}  // namespace fedreco::ecal
