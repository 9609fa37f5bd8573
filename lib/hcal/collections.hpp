#pragma once

#include "core/collection.hpp"

namespace fedreco::hcal {

/// Every channel but padding, in the order of readout.
struct Digis : Collection {
  static constexpr const char* name = "hcal/digis";
  std::span<std::uint16_t> fed = column<std::uint16_t>("fed");
  std::span<std::uint8_t> crate = column<std::uint8_t>("crate");
  std::span<std::uint8_t> slot = column<std::uint8_t>("slot");
  std::span<std::uint8_t> fiber = column<std::uint8_t>("fiber");
  std::span<std::uint8_t> channel = column<std::uint8_t>("channel");
  std::span<std::uint8_t> flavour = column<std::uint8_t>("flavour");
  std::span<std::uint32_t> detid = column<std::uint32_t>("detid");
  std::span<std::uint8_t> error_bits = column<std::uint8_t>("error_bits");
  std::span<std::uint8_t> marked = column<std::uint8_t>("marked");
  std::span<std::int32_t> soi = column<std::int32_t>("soi");
  std::span<std::uint32_t> n_samples = column<std::uint32_t>("n_samples");
  std::span<std::int32_t> first_sample = column<std::int32_t>("first_sample");
  std::span<std::uint16_t> header = column<std::uint16_t>("header");
};

struct Samples : Collection {
  static constexpr const char* name = "hcal/samples";
  std::span<std::uint8_t> adc = column<std::uint8_t>("adc", "ADC");
  std::span<std::uint8_t> tdc = column<std::uint8_t>("tdc");
  std::span<std::uint8_t> capid = column<std::uint8_t>("capid");
  std::span<std::uint32_t> word = column<std::uint32_t>("word");
};

/// What the uMNio says of a calibration event: a row for each of its entries, or one with no_entry as its id.
struct Umnio : Collection {
  static constexpr const char* name = "hcal/umnio";
  static constexpr std::int32_t no_entry = -1;
  std::span<std::uint16_t> fed = column<std::uint16_t>("fed");
  std::span<std::uint8_t> event_type = column<std::uint8_t>("event_type");
  std::span<std::uint32_t> run = column<std::uint32_t>("run");
  std::span<std::uint32_t> orbit = column<std::uint32_t>("orbit");
  std::span<std::uint16_t> spill = column<std::uint16_t>("spill");
  std::span<std::uint8_t> in_spill = column<std::uint8_t>("in_spill");
  std::span<std::int32_t> id = column<std::int32_t>("id");
  std::span<std::uint32_t> value = column<std::uint32_t>("value");
};

/// In the order of their digis.
struct Hits : Collection {
  static constexpr const char* name = "hcal/rechits";
  std::span<std::uint32_t> detid = column<std::uint32_t>("detid");
  std::span<float> energy = column<float>("energy", "GeV");
  std::span<float> energy_m0 = column<float>("energy_m0", "GeV");
  std::span<float> chi2 = column<float>("chi2");
  std::span<float> time = column<float>("time", "ns");
  std::span<std::uint32_t> flags = column<std::uint32_t>("flags");
};

inline constexpr const char* errors_name = "hcal/errors";

}  // namespace fedreco::hcal
