#pragma once

#include "core/collection.hpp"

namespace fedreco::hcal {

/// One row per channel, in the order of readout. Padding gives no row.
struct Digis : Collection {
  static constexpr const char* name = "hcal/digis";
  DeviceView<std::uint16_t> fed = column<std::uint16_t>("fed");
  DeviceView<std::uint8_t> crate = column<std::uint8_t>("crate");
  DeviceView<std::uint8_t> slot = column<std::uint8_t>("slot");
  DeviceView<std::uint8_t> fiber = column<std::uint8_t>("fiber");
  DeviceView<std::uint8_t> channel = column<std::uint8_t>("channel");
  DeviceView<std::uint8_t> flavour = column<std::uint8_t>("flavour");
  DeviceView<std::uint32_t> detid = column<std::uint32_t>("detid");
  DeviceView<std::uint8_t> error_bits = column<std::uint8_t>("error_bits");
  DeviceView<std::uint8_t> marked = column<std::uint8_t>("marked");
  DeviceView<std::int32_t> soi = column<std::int32_t>("soi");
  DeviceView<std::uint32_t> n_samples = column<std::uint32_t>("n_samples");
  DeviceView<std::int32_t> first_sample = column<std::int32_t>("first_sample");
  DeviceView<std::uint16_t> header = column<std::uint16_t>("header");
  DeviceView<std::int8_t> spigot = column<std::int8_t>("spigot");  ///< -1 in a uTCA crate.
};

struct Samples : Collection {
  static constexpr const char* name = "hcal/samples";
  DeviceView<std::uint8_t> adc = column<std::uint8_t>("adc", "ADC");
  DeviceView<std::uint8_t> tdc = column<std::uint8_t>("tdc");
  DeviceView<std::uint8_t> capid = column<std::uint8_t>("capid");
  DeviceView<std::uint32_t> word = column<std::uint32_t>("word");
};

/// The uMNio board's description of a calibration event, with one row per entry. A board without entries gives one row,
/// whose id is no_entry.
struct Umnio : Collection {
  static constexpr const char* name = "hcal/umnio";
  static constexpr std::int32_t no_entry = -1;
  DeviceView<std::uint16_t> fed = column<std::uint16_t>("fed");
  DeviceView<std::uint8_t> event_type = column<std::uint8_t>("event_type");
  DeviceView<std::uint32_t> run = column<std::uint32_t>("run");
  DeviceView<std::uint32_t> orbit = column<std::uint32_t>("orbit");
  DeviceView<std::uint16_t> spill = column<std::uint16_t>("spill");
  DeviceView<std::uint8_t> in_spill = column<std::uint8_t>("in_spill");
  DeviceView<std::int32_t> id = column<std::int32_t>("id");
  DeviceView<std::uint32_t> value = column<std::uint32_t>("value");
};

/// The hits are in the order of their digis.
struct Hits : Collection {
  static constexpr const char* name = "hcal/rechits";
  DeviceView<std::uint32_t> detid = column<std::uint32_t>("detid");
  DeviceView<float> energy = column<float>("energy", "GeV");
  DeviceView<float> energy_m0 = column<float>("energy_m0", "GeV");
  DeviceView<float> chi2 = column<float>("chi2");
  DeviceView<float> time = column<float>("time", "ns");
  DeviceView<std::uint32_t> flags = column<std::uint32_t>("flags");
};

inline constexpr const char* errors_name = "hcal/errors";

}  // namespace fedreco::hcal
