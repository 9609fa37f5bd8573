#pragma once

#include "hcal/raw/packer.hpp"

namespace fedreco::hcal {

/// The block of one spigot.
struct HtrData {
  int spigot = 0;
  /// A channel's fibre counts from 1, and a trigger primitive has its site there. In format 6, a precision channel has
  /// flavour 5 or 6. A marked channel makes the event an unsuppressed one.
  std::vector<ChannelData> channels{};
  int presamples = 4;
  int version = 5;
  int firmware_flavour = 1;
};

/// Packs the blocks of a VME crate, which must be in the order of their spigots, into one fragment.
daq::RawFragment pack_vme(int fed, const daq::EventHeader& event, std::span<const HtrData> htrs);

}  // namespace fedreco::hcal
