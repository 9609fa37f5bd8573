#pragma once

#include "daq/check.hpp"
#include "pixel/device_conditions.hpp"
#include "pixel/staging.hpp"

namespace fedreco::pixel {

/// Raw data as the input of the clustering kernels. A segment is the payloads of one group of FEDs, which is nearly
/// always one fragment. It has the index of its first fragment, and the segments of the others are empty. The kernels
/// unpack and calibrate its 32-bit words as they load them.
struct RawSource {
  daq::CheckedBlock block;
  DeviceConditions conditions;

  // The kernels fill these two.
  DeviceView<std::uint32_t> error_counts;  ///< By fragment.
  DeviceView<std::int32_t> error_words;    ///< From each payload's first slot on: its words that get an error record.

  [[nodiscard]] std::size_t events() const { return block.events(); }
  [[nodiscard]] std::size_t segments() const { return block.fragments.size(); }
  [[nodiscard]] std::size_t slots() const { return 2 * block.all_words.size(); }
  [[nodiscard]] std::size_t largest_segment() const {
    return std::min(slots(), block.largest_fragment / sizeof(std::int32_t) * conditions.cabling.largest_group);
  }
  [[nodiscard]] KOKKOS_FUNCTION std::size_t first_segment(std::size_t event) const { return block.offsets(event); }

  /// The number of fragments in a segment.
  [[nodiscard]] KOKKOS_FUNCTION int parts(int index) const {
    if (conditions.cabling.largest_group == 1) return 1;
    const auto joins_previous = [&](int i) {
      const daq::Fragment& own = block.fragments(i);
      const daq::Fragment& previous = block.fragments(i - 1);
      return own.event == previous.event && own.fed < conditions.cabling.fed_groups.size() &&
             conditions.cabling.fed_groups(own.fed) <= previous.fed;
    };
    if (index > 0 && joins_previous(index)) return 0;
    int end = index + 1;
    while (end < static_cast<int>(block.fragments.size()) && joins_previous(end)) ++end;
    return end - index;
  }

  [[nodiscard]] KOKKOS_FUNCTION Segment segment(int index) const {
    Segment whole = payload(index);
    const int count = parts(index);
    if (count == 0) whole.size = 0;
    for (int part = 1; part < count; ++part) whole.size += payload(index + part).size;
    return whole;
  }

  [[nodiscard]] KOKKOS_FUNCTION Segment payload(int index) const {
    const daq::Fragment& fragment = block.fragments(index);
    const bool decoded = daq::is_whole(fragment.size) && !block.faults(index).forbid_decoding();
    if (!decoded) return {2 * fragment.first_word, 0, fragment.event};
    return {2 * (fragment.first_word + 1), (fragment.size - daq::smallest_fragment_bytes) / 4, fragment.event};
  }

  [[nodiscard]] KOKKOS_FUNCTION std::span<const std::int32_t> words(const Segment& segment) const {
    const auto pairs = span_of(block.all_words, segment.first_slot / 2, segment.size / 2);
    return {reinterpret_cast<const std::int32_t*>(pairs.data()), segment.size};
  }

  [[nodiscard]] KOKKOS_FUNCTION FedCabling cabling(int index) const {
    return conditions.cabling_of(block.fragments(index).fed);
  }

  [[nodiscard]] KOKKOS_FUNCTION ModuleBuckets buckets_of(int module) const {
    return conditions.cabling.buckets(module);
  }

  [[nodiscard]] KOKKOS_FUNCTION ErrorRecord error_record(int index, std::int32_t word) const {
    const WordFault fault = fault_of(word, cabling(index));
    return {static_cast<std::uint16_t>(block.fragments(index).fed), fault.type, fault.detid,
            static_cast<std::uint32_t>(word)};
  }
};

}  // namespace fedreco::pixel
