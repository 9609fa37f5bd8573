#pragma once

#include <vector>

#include "daq/fragment_list.hpp"

namespace fedreco {

using Fragments = std::vector<daq::RawFragment>;

/// A block of the given events, as the raw reader would make it.
inline daq::FedBlock make_block(const std::vector<Fragments>& fragments, Arena& pinned) {
  std::vector<daq::RawEvent> events;
  events.reserve(fragments.size());
  for (const Fragments& own : fragments) events.push_back({{}, own, {}});
  return daq::FragmentList(events, [](const daq::RawFragment&) { return true; }).to_block(pinned);
}

/// Flips bits of a fragment's header (word 0) or trailer (word -1).
inline daq::RawFragment flipped(daq::RawFragment fragment, int word, std::uint64_t bits) {
  const std::size_t at = word >= 0 ? std::size_t{8} * word : fragment.bytes.size() - 8;
  const std::uint64_t value = load<std::uint64_t>(fragment.bytes, at) ^ bits;
  std::memcpy(&fragment.bytes[at], &value, sizeof value);
  return fragment;
}

}  // namespace fedreco
