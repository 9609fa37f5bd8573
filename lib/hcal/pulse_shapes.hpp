#pragma once

#include <array>

namespace fedreco::hcal {

inline constexpr int hpd_shape_number = 105;
inline constexpr int shape_bins = 256;
inline constexpr int sample_ns = 25;

/// The share of a pulse in each ns, for CMSSW's shapes 105, 207 and 208.
std::array<double, shape_bins> pulse_shape(int number);

/// A shape summed over 25 ns, for any delay. Between whole ns it is linear.
struct alignas(64) PulseTables {
  /// The samples around a pulse that the fit uses: from the one before its own to the fifth after.
  static constexpr int band = 7;
  static constexpr int row_floats = 8;
  static constexpr int least_delay = -16;
  static constexpr int delays = 48;
  /// A row for each delay, with the band's samples.
  std::array<float, static_cast<std::size_t>(delays) * row_floats> rows;

  /// The share in the k-th sample after the pulse's own is at origin + delay - 25 k.
  static constexpr int origin = 224;
  std::array<float, 480> by_delay;

  /// The share before each ns.
  std::array<float, shape_bins + 1> running_sum;
  /// The least shift that puts more into the second sample than into the first.
  float balance_shift;

  static PulseTables of(int number);
};

}  // namespace fedreco::hcal
