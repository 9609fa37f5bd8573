#pragma once

// The charges of an HB or HE channel, and Method 0, which sums them over a window of samples.

#include <algorithm>

#include "fit/matrix.hpp"
#include "hcal/calibration.hpp"
#include "hcal/hit.hpp"

namespace fedreco::hcal {

inline constexpr int mahi_samples = 8;
inline constexpr int usual_soi = 3;

/// Eight samples of a channel, in fC. They start three samples before the sample of interest, or at the channel's first
/// sample if there are fewer than three before it.
struct Charges {
  using Floats = std::array<float, mahi_samples>;
  Floats corrected;  ///< The charge, corrected for the non-linearity of a SiPM.
  Floats signal;     ///< The corrected charge minus the pedestal.
  Floats step;
  Floats width;
  Floats gain;
  int count;  ///< How many of the eight samples the channel has. The others repeat its last sample.
  int soi;
  std::uint32_t flags;

  static constexpr bool has_soi(ChannelWords words, int soi) {
    return soi > 0 && soi + 1 < static_cast<int>(words.sample_count());
  }

  FEDRECO_INLINE static float at(const Floats& values, int sample) {
    return fit::pick<mahi_samples>(values.data(), sample);
  }

  Charges() = default;

  /// has_soi(words, own_soi) must be true.
  FEDRECO_DEVICE Charges(ChannelWords words, int own_soi, const Cell& cell, const QieBins& bins) {
    read(words, own_soi, cell, bins);
    correct(cell);
  }

  /// read() and correct() are the two steps of the constructor. The lane schedule calls them separately.
  FEDRECO_DEVICE void read(ChannelWords words, int own_soi, const Cell& cell, const QieBins& bins) {
    const int first = std::max(0, own_soi - usual_soi);
    count = std::min(static_cast<int>(words.sample_count()) - first, int{mahi_samples});
    soi = own_soi - first;
    const bool is_shifted = words.sample_count() >= mahi_samples && (soi < usual_soi || count < mahi_samples);
    flags = (is_shifted ? flag::shifted_soi : 0) | (count < mahi_samples ? flag::method0_only : 0);

    std::array<int, mahi_samples> adcs;
    std::array<int, mahi_samples> capids;
    if (words.flavour() == Flavour::barrel && count == mahi_samples) {
      decode(words, Flavour::barrel, first, mahi_samples, cell, adcs, capids);
    } else if (words.flavour() == Flavour::endcap && count == mahi_samples) {
      decode(words, Flavour::endcap, first, mahi_samples, cell, adcs, capids);
    } else {
      decode(words, words.flavour(), first, count, cell, adcs, capids);
    }

    Floats slopes;
    for (int i = 0; i < mahi_samples; ++i) {
      const Cell::Range range = cell.range_of(adcs[i], capids[i]);
      const QieBin bin = load_wide<8>(bins[adcs[i]]);
      corrected[i] = bin.centre - range.offset;
      step[i] = bin.step;
      slopes[i] = range.slope;
    }
    by_sample(cell.plain_pedestal, capids, plain_);
    by_sample(cell.pedestal, capids, signal);
    by_sample(cell.width, capids, width);
    by_sample(cell.gain, capids, gain);
    for (int i = 0; i < mahi_samples; ++i) {
      corrected[i] = corrected[i] / slopes[i] - plain_[i];
      step[i] /= slopes[i];
    }
  }

  FEDRECO_DEVICE void correct(const Cell& cell) {
    const float factor = nonlinearity(
        at(corrected, soi) + at(corrected, soi + 1) + (soi + 2 < count ? at(corrected, soi + 2) : 0), cell);
    for (int i = 0; i < mahi_samples; ++i) {
      corrected[i] = corrected[i] * factor + plain_[i];
      signal[i] = corrected[i] - signal[i];
    }
  }

 private:
  using Ints = std::array<int, mahi_samples>;

  FEDRECO_DEVICE __attribute__((always_inline)) void decode(ChannelWords words, Flavour flavour, int first, int left,
                                                            const Cell& cell, Ints& adcs, Ints& capids) {
    const std::uint32_t error_bit = flavour == Flavour::barrel ? 0x2000 : flavour >= Flavour::long_qie8 ? 0x800 : 0;
    const int first_capid = words.sample(first, flavour).capid;
    std::uint32_t bad_bits = 0;
    int lowest = 0xFF;
    int highest = 0;
    for (int i = 0; i < mahi_samples; ++i) {
      const int index = std::min(i, left - 1);
      const Sample sample = words.sample(first + index, flavour);
      adcs[i] = sample.adc;
      capids[i] = sample.capid;
      bad_bits |= (sample.word & error_bit) | ((sample.capid - first_capid - index) & 3);
      lowest = std::min(lowest, adcs[i]);
      highest = std::max(highest, adcs[i]);
    }
    flags |= (bad_bits != 0 ? flag::bad_samples : 0) | (highest == code_count(cell.chip) - 1 ? flag::saturated : 0);
    // Equal samples in the lower half of the first range can be a pedestal, so those do not count as stuck.
    if (lowest == highest && left == mahi_samples && lowest >= code_count(cell.chip) / 8) flags |= flag::stuck;
  }

  FEDRECO_DEVICE static void by_sample(const ByCapid& by_capid, const Ints& capids, Floats& values) {
    const ByCapid own = load_wide(by_capid);
    for (int i = 0; i < mahi_samples; ++i) {
      const float low = (capids[i] & 1) != 0 ? own[1] : own[0];
      const float high = (capids[i] & 1) != 0 ? own[3] : own[2];
      values[i] = capids[i] > 1 ? high : low;
    }
  }

  static constexpr float nonlinearity(float charge, const Cell& cell) {
    if (cell.chip != Chip::qie11) return 1;
    const float photoelectrons = charge / cell.fc_per_photoelectron;
    return cell.nonlinearity[0] + photoelectrons * (cell.nonlinearity[1] + photoelectrons * cell.nonlinearity[2]);
  }

  Floats plain_;  // The pedestal without dark current.
};

struct Method0 {
  int first;
  int end;
  float charge = 0;
  float energy = 0;

  FEDRECO_DEVICE Method0(const Charges& charges, const PulseTables& pulse, const Settings& settings)
      : first(std::max(charges.soi + settings.window_start, 0)),
        end(std::min(charges.soi + settings.window_start + settings.window_length, charges.count)) {
    for (int i = first; i < end; ++i) {
      charge += Charges::at(charges.signal, i);
      energy += Charges::at(charges.signal, i) * Charges::at(charges.gain, i);
    }
    if (settings.correct_containment) energy *= pulse.containment.factor(charge);
  }

  /// The time in ns, from the way in which the highest sample and the next one share the energy.
  [[nodiscard]] FEDRECO_DEVICE float time(const Charges& charges, const Settings& settings) const {
    int peak = -1;
    float highest = 0;
    float next = 0;
    for (int i = 0; i + 1 < mahi_samples; ++i) {
      const float own = charges.signal[i] * charges.gain[i];
      if (i < first || i >= end || i + 1 >= charges.count || (peak >= 0 && own <= highest)) continue;
      peak = i;
      highest = own;
      next = charges.signal[i + 1] * charges.gain[i + 1];
    }
    if (peak < 0) return no_value;
    const float share = highest > 0 && next > 0 ? next / (highest + next) : 0;
    return sample_ns * (static_cast<float>(peak - charges.soi) + share) - time_slew(charge, settings.slew);
  }
};

}  // namespace fedreco::hcal
