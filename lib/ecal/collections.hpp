#pragma once

#include "core/collection.hpp"
#include "ecal/conditions.hpp"

namespace fedreco::ecal {

/// Digis and hits are both in the order of readout.
struct Digis : Collection {
  static constexpr const char* name = "ecal/digis";
  DeviceView<std::uint32_t> detid = column<std::uint32_t>("detid");
  DeviceRows<std::uint16_t, sample_count> adc = wide_column<std::uint16_t, sample_count>("adc", "ADC");
  DeviceRows<std::uint8_t, sample_count> gain_id = wide_column<std::uint8_t, sample_count>("gain_id");
};

/// The unpacker fills `detid`, and HitKernel in reconstruct.cpp fills the other columns.
struct Hits : Collection {
  static constexpr const char* name = "ecal/rechits";
  DeviceView<std::uint32_t> detid = column<std::uint32_t>("detid");
  DeviceView<float> amplitude = column<float>("amplitude", "ADC");
  DeviceView<float> chi2 = column<float>("chi2");
  DeviceView<float> energy = column<float>("energy", "GeV");
  DeviceView<float> time = column<float>("time", "ns");
  DeviceView<std::uint32_t> flags = column<std::uint32_t>("flags");
  DeviceView<std::uint32_t> extra = column<std::uint32_t>("extra");
};

/// The hits of a job with ecal.amplitude_error.
struct HitsWithErrors : Collection {
  Hits hits{{builder, offsets}};
  DeviceView<float> amplitude_error = column<float>("amplitude_error", "ADC");
};

inline constexpr const char* errors_name = "ecal/errors";

}  // namespace fedreco::ecal
