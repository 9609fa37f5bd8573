#pragma once

#include <algorithm>
#include <vector>

#include "core/arena.hpp"
#include "daq/fed_block.hpp"
#include "daq/raw_event.hpp"

namespace fedreco {

using Fragments = std::vector<daq::RawFragment>;

/// A block of the given events, as the raw reader would make it.
inline daq::FedBlock make_block(std::vector<Fragments> events, Arena& pinned) {
  std::vector<std::byte> bytes;
  std::vector<daq::Fragment> fragments;
  std::vector<std::uint32_t> offsets{0};
  std::uint32_t largest = 0;
  for (std::uint32_t event = 0; event < events.size(); ++event) {
    std::stable_sort(events[event].begin(), events[event].end(),
                     [](const auto& a, const auto& b) { return a.fed < b.fed; });
    for (const daq::RawFragment& fragment : events[event]) {
      const auto size = static_cast<std::uint32_t>(fragment.bytes.size());
      fragments.push_back({static_cast<std::uint32_t>(bytes.size() / daq::word_bytes), size, event, fragment.fed});
      append_bytes(bytes, fragment.bytes);
      bytes.resize(round_up<std::size_t>(bytes.size(), daq::word_bytes));
      largest = std::max(largest, size);
    }
    offsets.push_back(static_cast<std::uint32_t>(fragments.size()));
  }
  return {pinned.copy_of(bytes), pinned.copy_of(fragments), pinned.copy_of(offsets), largest};
}

/// Flips bits of a fragment's header (word 0) or trailer (word -1).
inline daq::RawFragment flipped(daq::RawFragment fragment, int word, std::uint64_t bits) {
  const std::size_t at = word >= 0 ? std::size_t{8} * word : fragment.bytes.size() - 8;
  const std::uint64_t value = load<std::uint64_t>(fragment.bytes, at) ^ bits;
  std::memcpy(&fragment.bytes[at], &value, sizeof value);
  return fragment;
}

}  // namespace fedreco
