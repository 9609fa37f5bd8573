#pragma once

// The charges of an HB or HE channel. T is a float, or a SIMD vector with one channel per lane.

#include <algorithm>

#include "core/simd/rows.hpp"
#include "fit/matrix.hpp"
#include "hcal/calibration.hpp"
#include "hcal/hit.hpp"

namespace fedreco::hcal {

inline constexpr int mahi_samples = 8;
inline constexpr int usual_soi = 3;

/// The eight samples that are used. They start three samples before the sample of interest, or at the channel's first
/// sample if there are fewer than three before it.
struct Window {
  int first = 0;
  int count = mahi_samples;  ///< How many of the eight samples the channel has. The others repeat its last sample.
  int soi = usual_soi;
  std::uint32_t flags = 0;

  static constexpr bool has_soi(ChannelWords words, int soi) {
    return soi > 0 && soi + 1 < static_cast<int>(words.sample_count());
  }

  /// has_soi(words, soi) must be true.
  static constexpr Window of(ChannelWords words, int soi) {
    const int first = std::max(0, soi - usual_soi);
    const int count = std::min(static_cast<int>(words.sample_count()) - first, int{mahi_samples});
    const bool is_shifted = words.sample_count() >= mahi_samples && (soi < usual_soi || count < mahi_samples);
    return {first, count, soi - first,
            (is_shifted ? flag::shifted_soi : 0) | (count < mahi_samples ? flag::method0_only : 0)};
  }
};

/// The codes of a window's samples.
template <class Int>
struct Codes {
  std::array<Int, mahi_samples> adcs;
  std::array<Int, mahi_samples> capids;
  Int errors;  ///< Not zero if a sample has its error bit set.

  /// `chip_codes` is the code_count of the chip.
  [[nodiscard]] FEDRECO_INLINE Int flags(int count, Int chip_codes) const {
    Int bad_bits = errors;
    Int lowest = adcs[0];
    Int highest = adcs[0];
    FEDRECO_UNROLL
    for (int i = 1; i < mahi_samples; ++i) {
      bad_bits |= (capids[i] - capids[0] - std::min(i, count - 1)) & 3;
      lowest = lanes::min(lowest, adcs[i]);
      highest = lanes::max(highest, adcs[i]);
    }
    const auto only_if = [](auto holds, std::uint32_t bit) { return holds ? lanes::splat<Int>(bit) : Int{}; };
    // Equal samples in the lower half of the first range can be a pedestal, so those do not count as stuck.
    return only_if(bad_bits != 0, flag::bad_samples) | only_if(highest == chip_codes - 1, flag::saturated) |
           only_if(lowest == highest && lowest >= chip_codes >> 3, count == mahi_samples ? flag::stuck : 0);
  }
};

/// `flavour` is the channel's. If the caller passes constants, the compiler removes the other branches.
FEDRECO_INLINE Codes<std::int32_t> codes_of(ChannelWords words, Flavour flavour, int first, int count) {
  const std::uint32_t error_bit = flavour == Flavour::barrel ? 0x2000 : flavour >= Flavour::long_qie8 ? 0x800 : 0;
  Codes<std::int32_t> codes{};
  FEDRECO_UNROLL
  for (int i = 0; i < mahi_samples; ++i) {
    const Sample sample = words.sample(first + std::min(i, count - 1), flavour);
    codes.adcs[i] = sample.adc;
    codes.capids[i] = sample.capid;
    codes.errors |= static_cast<std::int32_t>(sample.word & error_bit);
  }
  return codes;
}

/// The cell of each lane.
template <class T>
struct CellsOf {
  using Int = lanes::IntOf<T>;
  std::array<const Cell*, lanes::width_of<T>> cells;

  template <class Get>
  [[nodiscard]] FEDRECO_INLINE auto each(Get get) const {
    using Result = std::conditional_t<std::is_same_v<decltype(get(*cells[0])), float>, T, Int>;
    return lanes::from_lanes<Result>([&](int lane) { return get(*cells[lane]); });
  }

  /// The four floats that start at a member.
  template <class Member>
  [[nodiscard]] FEDRECO_INLINE std::array<T, 4> four(Member Cell::*member) const {
    lanes::RowsOf<T> rows;
    FEDRECO_UNROLL
    for (int lane = 0; lane < lanes::width_of<T>; ++lane) rows[lane] = (cells[lane]->*member).data();
    return lanes::gather_four<T>(rows, 0);
  }

  [[nodiscard]] FEDRECO_INLINE Int chip() const {
    return each([](const Cell& cell) { return static_cast<std::int32_t>(cell.chip); });
  }
};

/// The samples of a window, in fC.
template <class T>
struct Charges {
  using Int = lanes::IntOf<T>;
  using Floats = std::array<T, mahi_samples>;
  Window window;
  Floats corrected;  ///< The charge, corrected for the non-linearity of a SiPM.
  Floats signal;     ///< The corrected charge minus the pedestal.
  Floats step;
  Floats width;
  Floats gain;
  T fc_per_photoelectron;
  Int flags;

  FEDRECO_INLINE static T at(const Floats& values, int sample) {
    return fit::pick<mahi_samples>(values.data(), sample);
  }

  /// `bins` has those of both generations of chips.
  FEDRECO_INLINE Charges(Window samples, const Codes<Int>& codes, const CellsOf<T>& cells, const QieBins* bins)
      : window(samples) {
    const Int chip = cells.chip();
    const auto by_chip = [&](auto property) {
      return chip == static_cast<int>(Chip::qie8) ? lanes::splat<Int>(property(Chip::qie8))
                                                  : lanes::splat<Int>(property(Chip::qie11));
    };
    flags = codes.flags(window.count, by_chip(code_count)) | static_cast<std::int32_t>(window.flags);
    const Int mantissa = by_chip(mantissa_bits);
    const Int first_bin = by_chip(chip_generation) * static_cast<int>(std::tuple_size_v<QieBins>);
    std::array<Int, mahi_samples> bin_places;
    std::array<Int, mahi_samples> range_places;
    FEDRECO_UNROLL
    for (int i = 0; i < mahi_samples; ++i) {
      bin_places[i] = first_bin + codes.adcs[i];
      range_places[i] = Cell::range_index(codes.adcs[i] >> mantissa, codes.capids[i]);
    }
    const Floats plain = by_sample(cells.four(&Cell::plain_pedestal), codes);
    Floats own;  // Without the pedestal.
    for (int i = 0; i < mahi_samples; ++i) {
      const auto [centre, bin_step] = lanes::gather_two<T>(
          [&](int lane) { return reinterpret_cast<const QieBin*>(bins) + lanes::in_memory(bin_places[i], lane); });
      const auto [offset, slope] = lanes::gather_two<T>(
          [&](int lane) { return &cells.cells[lane]->ranges[lanes::in_memory(range_places[i], lane)]; });
      own[i] = (centre - offset) / slope - plain[i];
      step[i] = bin_step / slope;
    }

    static_assert(offsetof(Cell, fc_per_photoelectron) == offsetof(Cell, nonlinearity) + 3 * sizeof(float));
    const std::array<T, 4> sipm = cells.four(&Cell::nonlinearity);
    fc_per_photoelectron = sipm[3];
    const int soi = window.soi;
    const T photoelectrons =
        (at(own, soi) + at(own, soi + 1) + (soi + 2 < window.count ? at(own, soi + 2) : T{})) / fc_per_photoelectron;
    const T factor = chip == static_cast<int>(Chip::qie11)
                         ? sipm[0] + photoelectrons * (sipm[1] + photoelectrons * sipm[2])
                         : fit::splat<T>(1);
    const Floats pedestal = by_sample(cells.four(&Cell::pedestal), codes);
    FEDRECO_UNROLL
    for (int i = 0; i < mahi_samples; ++i) {
      corrected[i] = own[i] * factor + plain[i];
      signal[i] = corrected[i] - pedestal[i];
    }
    width = by_sample(cells.four(&Cell::width), codes);
    gain = by_sample(cells.four(&Cell::gain), codes);
  }

 private:
  FEDRECO_INLINE static Floats by_sample(const std::array<T, capid_count>& by_capid, const Codes<Int>& codes) {
    Floats values;
    FEDRECO_UNROLL
    for (int i = 0; i < mahi_samples; ++i) {
      const auto is_odd = (codes.capids[i] & 1) != 0;
      const T low = is_odd ? by_capid[1] : by_capid[0];
      const T high = is_odd ? by_capid[3] : by_capid[2];
      values[i] = codes.capids[i] > 1 ? high : low;
    }
    return values;
  }
};

/// The charges of one channel. Window::has_soi(words, soi) must be true.
FEDRECO_INLINE Charges<float> charges_of(ChannelWords words, int soi, const Cell& cell, const QieBins* bins) {
  const Window window = Window::of(words, soi);
  const Flavour whole = window.count == mahi_samples ? words.flavour() : Flavour::technical;
  const Codes<std::int32_t> codes =
      whole == Flavour::barrel   ? codes_of(words, Flavour::barrel, window.first, mahi_samples)
      : whole == Flavour::endcap ? codes_of(words, Flavour::endcap, window.first, mahi_samples)
                                 : codes_of(words, words.flavour(), window.first, window.count);
  return {window, codes, {{&cell}}, bins};
}

}  // namespace fedreco::hcal
