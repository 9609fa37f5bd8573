#pragma once

#include "hcal/raw/channel_format.hpp"

namespace fedreco::hcal {

/// The cell that the electronics map gives for an address.
struct alignas(8) Route {
  /// `summed` is a cell that always gets the window sum: HO, and in Run 1 also HB and HE.
  enum class Kind : std::uint8_t { unmapped, digis_only, central, forward, summed };
  std::uint32_t detid = 0;
  std::uint16_t cell = 0;  ///< The index among the cells of its kind. In HF, it is 2 * tube + anode.
  Kind kind = Kind::unmapped;
  bool is_bad = false;  ///< The table of channel quality excludes the cell.
};

/// A digi as the reconstruction reads it. The samples stay in the raw data, except those of a VME crate.
struct alignas(16) Channel {
  const std::uint16_t* start;
  std::uint32_t length;
  std::int32_t soi;
  Route route;
  std::uint32_t event;
  std::uint16_t header;

  [[nodiscard]] constexpr ChannelWords words() const { return {start, length, header}; }
};

}  // namespace fedreco::hcal
