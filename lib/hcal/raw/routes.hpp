#pragma once

#include "core/view.hpp"
#include "hcal/raw/channel.hpp"

namespace fedreco::hcal {

/// The electronics map in device memory.
struct Routes {
  DeviceView<const std::uint16_t> boards;  ///< The number of each board, by Address::board_index.
  DeviceView<const Route> channels;        ///< By board number and Address::place.

  /// Indexed like `channels`: the number of the uTCA board that reads the same cell as a VME channel, or 0. It is empty
  /// if no cell has both.
  DeviceView<const std::uint16_t> twin_boards;

  /// The routes of one board, by Address::place.
  [[nodiscard]] KOKKOS_FUNCTION std::span<const Route> of_board(std::uint32_t crate, std::uint32_t slot) const {
    const std::size_t board = boards(Address::board_index(crate, slot));
    return span_of(channels, board * Address::board_places, Address::board_places);
  }
};

}  // namespace fedreco::hcal
