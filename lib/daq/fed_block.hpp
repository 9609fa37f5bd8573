#pragma once

#include <cstdint>
#include <span>

#include "core/bytes.hpp"
#include "daq/faults.hpp"

namespace fedreco::daq {

struct Fragment {
  std::uint32_t first_word;  ///< In the block's 64-bit words.
  std::uint32_t size;        ///< In bytes.
  std::uint32_t event;       ///< In the block.
  std::uint32_t fed;
};

/// One detector's fragments for a range of consecutive events, as the host has them in pinned memory.
struct FedBlock {
  Bytes bytes;                             ///< The fragments end to end, each padded to whole words.
  std::span<const Fragment> fragments;     ///< By event, then FED id.
  std::span<const std::uint32_t> offsets;  ///< The first fragment of each event, then their number.

  [[nodiscard]] constexpr std::size_t events() const { return offsets.size() - 1; }
};

}  // namespace fedreco::daq
