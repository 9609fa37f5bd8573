#pragma once

#include <cstdint>
#include <span>

#include "core/bytes.hpp"
#include "core/device.hpp"
#include "daq/faults.hpp"

namespace fedreco::daq {

struct Fragment {
  std::uint32_t first_word;  ///< In the block's 64-bit words.
  std::uint32_t size;        ///< In bytes.
  std::uint32_t event;       ///< In the block.
  std::uint32_t fed;
};

/// One detector's fragments for a range of consecutive events: what one set of kernel launches works on.
struct FedBlock {
  Bytes bytes;                             ///< The fragments end to end, each padded to whole words.
  std::span<const Fragment> fragments;     ///< By event, then FED id.
  std::span<const std::uint32_t> offsets;  ///< The first fragment of each event, then their number.
  std::uint32_t largest_fragment = 0;      ///< In bytes.

  [[nodiscard]] constexpr std::size_t events() const { return offsets.size() - 1; }

  /// With header and trailer; empty unless the fragment is whole.
  [[nodiscard]] FEDRECO_DEVICE std::span<const std::uint64_t> words(const Fragment& fragment) const {
    const std::span<const std::uint64_t> all(reinterpret_cast<const std::uint64_t*>(bytes.data()),
                                             bytes.size() / word_bytes);
    return all.subspan(fragment.first_word, is_whole(fragment.size) ? fragment.size / word_bytes : 0);
  }

  [[nodiscard]] FEDRECO_DEVICE Frame frame(const Fragment& fragment) const {
    const auto all = words(fragment);
    return {static_cast<std::uint16_t>(fragment.fed),
            fragment.size,
            {all.empty() ? 0 : all.front()},
            {all.empty() ? 0 : all.back()}};
  }
};

}  // namespace fedreco::daq
