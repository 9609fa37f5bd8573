#pragma once

#include "daq/check.hpp"
#include "pixel/device_conditions.hpp"
#include "pixel/staging.hpp"

namespace fedreco::pixel {

/// Raw data as the input of the clustering kernels. A segment is the payload of one fragment, and has that fragment's
/// index. The kernels unpack and calibrate its 32-bit words as they load them.
struct RawSource {
  daq::CheckedBlock block;
  DeviceConditions conditions;

  // The kernels fill these two.
  DeviceView<std::uint32_t> error_counts;  ///< By fragment.
  DeviceView<std::int32_t> error_words;    ///< From each segment's first slot on: its words that get an error record.

  [[nodiscard]] std::size_t events() const { return block.events(); }
  [[nodiscard]] std::size_t segments() const { return block.fragments.size(); }
  [[nodiscard]] std::size_t slots() const { return 2 * block.all_words.size(); }
  [[nodiscard]] std::size_t largest_segment() const { return block.largest_fragment / sizeof(std::int32_t); }
  [[nodiscard]] KOKKOS_FUNCTION std::size_t first_segment(std::size_t event) const { return block.offsets(event); }

  [[nodiscard]] KOKKOS_FUNCTION Segment segment(int index) const {
    const daq::Fragment& fragment = block.fragments(index);
    const bool decoded = daq::is_whole(fragment.size) && !block.faults(index).forbid_decoding();
    if (!decoded) return {2 * fragment.first_word, 0, fragment.event};
    return {2 * (fragment.first_word + 1), (fragment.size - daq::smallest_fragment_bytes) / 4, fragment.event};
  }

  [[nodiscard]] KOKKOS_FUNCTION std::span<const std::int32_t> words(const Segment& segment) const {
    const auto payload = span_of(block.all_words, segment.first_slot / 2, segment.size / 2);
    return {reinterpret_cast<const std::int32_t*>(payload.data()), segment.size};
  }

  [[nodiscard]] KOKKOS_FUNCTION FedCabling cabling(int index) const {
    return conditions.cabling_of(block.fragments(index).fed);
  }

  [[nodiscard]] KOKKOS_FUNCTION ModuleBuckets buckets_of(int module) const { return conditions.buckets(module); }

  [[nodiscard]] KOKKOS_FUNCTION ErrorRecord error_record(int index, std::int32_t word) const {
    const WordFault fault = fault_of(word, cabling(index));
    return {static_cast<std::uint16_t>(block.fragments(index).fed), fault.type, fault.detid,
            static_cast<std::uint32_t>(word)};
  }
};

}  // namespace fedreco::pixel
