#pragma once

#include "core/collection.hpp"
#include "ecal/conditions.hpp"

namespace fedreco::ecal {

/// In the order of readout, as are the hits.
struct Digis : Collection {
  static constexpr const char* name = "ecal/digis";
  std::span<std::uint32_t> detid = column<std::uint32_t>("detid");
  std::span<std::uint16_t> adc = column<std::uint16_t>("adc", "ADC", sample_count);
  std::span<std::uint8_t> gain_id = column<std::uint8_t>("gain_id", "", sample_count);
};

struct Hits : Collection {
  static constexpr const char* name = "ecal/rechits";
  std::span<std::uint32_t> detid = column<std::uint32_t>("detid");
  std::span<float> amplitude = column<float>("amplitude", "ADC");
  std::span<float> chi2 = column<float>("chi2");
  std::span<float> energy = column<float>("energy", "GeV");
  std::span<float> time = column<float>("time", "ns");
  std::span<std::uint32_t> flags = column<std::uint32_t>("flags");
  std::span<std::uint32_t> extra = column<std::uint32_t>("extra");
};

struct HitsWithErrors : Collection {
  Hits hits{{builder, offsets}};
  std::span<float> amplitude_error = column<float>("amplitude_error", "ADC");
};

inline constexpr const char* errors_name = "ecal/errors";

}  // namespace fedreco::ecal
