#pragma once

#include <array>
#include <numbers>

#include "core/simd/logarithm.hpp"
#include "core/simd/rows.hpp"
#include "hcal/config.hpp"

namespace fedreco::hcal {

inline constexpr int hpd_shape_number = 105;
inline constexpr int shape_bins = 256;
inline constexpr int sample_ns = 25;

using PulseShape = std::array<double, shape_bins>;

/// Whether CMSSW has a shape of that number.
bool is_known_shape(int number);
/// The share of a pulse in each ns. The number must be that of a known shape.
PulseShape pulse_shape(int number);

/// The delay in ns of a pulse whose charge is given in fC.
template <class T>
FEDRECO_DEVICE T time_slew(T charge, const Slew& slew) {
  const T logarithm = lanes::log2(lanes::max(charge, lanes::splat<T>(1.0F)));
  const T delay =
      lanes::fma(logarithm, lanes::splat<T>(slew[1] * std::numbers::ln2_v<float>), lanes::splat<T>(slew[0]));
  return lanes::min(lanes::max(delay, T{}), lanes::splat<T>(slew[2]));
}

/// The true charge of a pulse divided by the charge in a window of samples.
struct Containment {
  /// The table starts at a window charge of 1 fC, and has eight points per factor of two.
  static constexpr int points = 8 * 20 + 1;
  std::array<float, points + 1> factors;

  /// `table(lane)` points to each lane's Containment.
  template <class T, class Table>
  FEDRECO_DEVICE static T factor(T in_window, Table table) {
    constexpr std::int32_t one = 0x3F800000;
    const T limited = lanes::min(lanes::max(in_window, lanes::splat<T>(1)), lanes::splat<T>(0x1p20F));
    const auto place = lanes::with_bits<lanes::IntOf<T>>(limited) - one;
    const auto point = place >> 20;
    const std::array<T, 2> pair =
        lanes::gather_two<T>([&](int lane) { return &table(lane)->factors[lanes::in_memory(point, lane)]; });
    return pair[0] + lanes::to_float(place & 0xFFFFF) * 0x1p-20F * (pair[1] - pair[0]);
  }

  [[nodiscard]] FEDRECO_DEVICE float factor(float in_window) const {
    return factor(in_window, [this](int /*lane*/) { return this; });
  }

  /// For a shape, with the slew and the window of the settings.
  static Containment of(int number, const Settings& settings);
};

/// The share of a pulse in each 25 ns sample, for each delay in whole ns. Other delays are interpolated linearly.
struct alignas(64) PulseTables {
  /// The fit uses a band of seven samples per pulse: one before the pulse's own sample, that sample, and five after it.
  static constexpr int band = 7;
  static constexpr int row_floats = 8;
  static constexpr int least_delay = -16;
  static constexpr int delays = 48;
  /// One row per delay, with the samples of the band.
  std::array<float, static_cast<std::size_t>(delays) * row_floats> rows;

  /// The share in the k-th sample after the pulse's own is at origin + delay - 25 k.
  static constexpr int origin = 224;
  std::array<float, 480> by_delay;

  Containment containment;  ///< Of Method 0.

  static PulseTables of(int number, const Settings& settings = {});
};

inline constexpr int pulse_table_floats = sizeof(PulseTables) / sizeof(float);

}  // namespace fedreco::hcal
