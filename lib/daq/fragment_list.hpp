#pragma once

#include <functional>
#include <vector>

#include "core/arena.hpp"
#include "daq/detectors.hpp"
#include "daq/fed_block.hpp"
#include "daq/raw_event.hpp"

namespace fedreco::daq {

/// One detector's fragments of some events, in the order of a FedBlock and of a raw file: by event, then by FED id.
/// The events must outlive it.
struct FragmentList {
  FragmentList(std::span<const RawEvent> raw_events, const std::function<bool(const RawFragment&)>& takes);
  FragmentList(std::span<const RawEvent> raw_events, const FedAssignment& assignment, Detector detector)
      : FragmentList(raw_events, [&](const RawFragment& one) { return assignment.detector_of(one) == detector; }) {}

  /// Puts the fragments end to end, each padded with zeros to whole words.
  void copy_bytes(std::span<std::byte> into) const;
  [[nodiscard]] FedBlock to_block(Arena& pinned) const;

  std::span<const RawEvent> events;
  std::vector<Fragment> fragments;
  std::vector<std::uint16_t> positions;       ///< The place of each fragment among all those of its event.
  std::vector<std::uint32_t> offsets{0};      ///< The first fragment of each event, then the number of fragments.
  std::vector<std::int64_t> byte_offsets{0};  ///< The first byte of each event, then the number of bytes.
};

}  // namespace fedreco::daq
