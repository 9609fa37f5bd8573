#pragma once

// The input of MAHI, and the pulses that it fits. Each pulse is delayed by the time slew for the charge in its own
// sample. T is a float, or a SIMD vector with one channel per lane.

#include "core/simd/rows.hpp"
#include "hcal/central/charges.hpp"
#include "hcal/device_calibration.hpp"

namespace fedreco::hcal {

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

  [[nodiscard]] FEDRECO_INLINE MahiInput<float> in_lane(int lane) const {
    MahiInput<float> one;
    for (int place = 0; place < count; ++place) one.values[place] = lanes::in_lane(values[place], lane);
    return one;
  }
};

/// Where a delay lies in the tables of the pulse shapes.
template <class T>
struct TablePlace {
  lanes::IntOf<T> start;  ///< Of the whole ns before it, in floats from the start of the first shape.
  T fraction;

#if defined(FEDRECO_AVX512)
  /// Two registers hold 32 delays of one sample, so these lanes read `by_delay` and not `rows`.
  static constexpr bool is_by_delay = !std::is_arithmetic_v<T>;
#else
  static constexpr bool is_by_delay = false;
#endif

  FEDRECO_INLINE static TablePlace of(const MahiInput<T>& input, T delay) {
    const T place = delay - float{PulseTables::least_delay};
    const T row = lanes::truncated(place);
    const T stride = fit::splat<T>(is_by_delay ? 1 : PulseTables::row_floats);
    return {lanes::to_int(fit::plus_product(input[MahiInput<T>::first_row], row, stride)), place - row};
  }

  /// The first `length` samples of the band.
  [[nodiscard]] FEDRECO_INLINE fit::Vector<T, PulseTables::band> band(int length, const PulseTables* tables) const {
    fit::Vector<T, PulseTables::band> samples{};
#if defined(FEDRECO_AVX512)
    if constexpr (is_by_delay) {
      const float* earliest = &tables->by_delay[PulseTables::origin + PulseTables::least_delay];
      FEDRECO_UNROLL
      for (int i = 0; i < PulseTables::band; ++i) {
        if (i >= length) continue;
        const auto [before, after] = lanes::gather_neighbours(earliest - sample_ns * (i - 1), start);
        samples[i] = fit::plus_product(before, fraction, after - before);
      }
      return samples;
    }
#endif
    lanes::RowsOf<T> rows;
    FEDRECO_UNROLL
    for (int lane = 0; lane < lanes::width_of<T>; ++lane)
      rows[lane] = reinterpret_cast<const float*>(tables) + lanes::in_memory(start, lane);
    FEDRECO_UNROLL
    for (int first = 0; first < PulseTables::band; first += 4) {
      if (first >= length) continue;
      const std::array<T, 4> four = lanes::interpolate_four(rows, first, first + PulseTables::row_floats, fraction);
      FEDRECO_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (first + i < PulseTables::band) samples[first + i] = four[i];
      }
    }
    return samples;
  }
};

/// The shape of a pulse, and how the shape changes if the pulse comes late or early. Each starts one sample before the
/// pulse's own.
template <class T>
struct Pulse {
  using Band = fit::Vector<T, PulseTables::band>;
  using Places = std::array<TablePlace<T>, 3>;
  Band shape;
  Band late;
  Band early;

  /// Pulse p has its own sample at p, and so starts at p - 1.
  static constexpr int first_sample(int pulse) { return pulse == 0 ? 0 : pulse - 1; }
  static constexpr int end_sample(int pulse) {
    return pulse + PulseTables::band - 1 < mahi_samples ? pulse + PulseTables::band - 1 : mahi_samples;
  }
  static constexpr int place(int pulse, int sample) { return sample + 1 - pulse; }

  FEDRECO_INLINE static Places places(const MahiInput<T>& input, int pulse, const Slew& slew) {
    const T delay = time_slew(input[MahiInput<T>::signals + pulse], slew);
    const T spread = input[MahiInput<T>::time_spread];
    return {TablePlace<T>::of(input, delay), TablePlace<T>::of(input, delay + spread),
            TablePlace<T>::of(input, delay - spread)};
  }

  /// Only the first `length` samples of each band are valid.
  FEDRECO_INLINE static Pulse at(const Places& places, const MahiInput<T>& input, int pulse, int length,
                                 const PulseTables* tables) {
    const T signal = input[MahiInput<T>::signals + pulse];
    Pulse own{places[0].band(length, tables), places[1].band(length, tables), places[2].band(length, tables)};
    FEDRECO_UNROLL
    for (int i = 0; i < PulseTables::band; ++i) {
      // CMSSW cuts every pulse off at the length that the in-time pulse has within the eight samples.
      const auto is_there =
          i < PulseTables::band - 1 ? signal > T{} : signal > T{} && input[MahiInput<T>::soi] < float{usual_soi};
      own.late[i] = is_there ? own.late[i] - own.shape[i] : T{};
      own.early[i] = is_there ? own.early[i] - own.shape[i] : T{};
      own.shape[i] = is_there ? own.shape[i] : T{};
    }
    return own;
  }

  FEDRECO_INLINE static Pulse of(const MahiInput<T>& input, int pulse, const Calibration& calibration) {
    return at(places(input, pulse, calibration.settings.slew), input, pulse, place(pulse, end_sample(pulse)),
              calibration.pulses.data());
  }

  /// Twice the covariance of two samples.
  [[nodiscard]] FEDRECO_INLINE T spread(int first_place, int second_place) const {
    return fit::plus_product(late[first_place] * late[second_place], early[first_place], early[second_place]);
  }
};

}  // namespace fedreco::hcal
