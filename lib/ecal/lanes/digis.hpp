#pragma once

// Loads a digi into each SIMD lane. Nearly all digis have only samples of gain 12, and the lanes decode only those.

#include "core/simd/rows.hpp"
#include "ecal/device_calibration.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {
inline namespace FEDRECO_LANES_TAG {

struct DigiLanes {
  std::array<lanes::Floats, sample_count> adc;
  lanes::Ints is_all_gain_12;
  lanes::Floats pedestal;  ///< Both are of gain 12.
  lanes::Floats rms;

  /// If there are fewer digis than lanes, the other lanes repeat the last digi.
  DigiLanes(std::span<const Digi> digis, const Calibration& calibration) {
    using lanes::Floats;
    lanes::RowsOf<Floats> samples;
    lanes::RowsOf<Floats> crystals;
    for (std::size_t lane = 0; lane < lanes::width; ++lane) {
      const Digi& digi = digis[std::min(lane, digis.size() - 1)];
      // The gather only moves bits, so it can take two samples as one float.
      samples[lane] = reinterpret_cast<const float*>(&digi.samples);
      crystals[lane] = reinterpret_cast<const float*>(&calibration.crystals(digi.crystal));
    }
    const std::array<Floats, 4> first_pairs = lanes::gather_four<Floats>(samples, 0);
    const Floats last_pair = lanes::gather_four<Floats>(samples, 1)[3];
    lanes::Ints other_gains{};
    for (int i = 0; i < sample_count; i += 2) {
      const auto pair = lanes::Ints(i < 8 ? first_pairs[i / 2] : last_pair);
      other_gains |= pair ^ 0x10001000;
      adc[i] = lanes::to_float(pair & 0xFFF);
      adc[i + 1] = lanes::to_float(pair >> 16 & 0xFFF);
    }
    is_all_gain_12 = (other_gains & 0x30003000) == 0;
    static_assert(offsetof(Crystal, pedestal) == 0 && offsetof(Crystal, rms) == 3 * sizeof(float));
    const std::array<Floats, 4> constants = lanes::gather_four<Floats>(crystals, 0);
    pedestal = constants[0];
    rms = constants[3];
  }
};

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::ecal
