#pragma once

// The two things that the clustering kernels can start from. Each is cut into segments.

#include "daq/check.hpp"
#include "pixel/device_conditions.hpp"
#include "pixel/staging.hpp"

namespace fedreco::pixel {

/// Raw data: a segment is a FED's payload, which the kernel unpacks and calibrates as it loads.
struct RawSource {
  daq::CheckedBlock block;
  DeviceConditions conditions;
  std::span<std::uint32_t> error_counts;  ///< By fragment. The kernel fills it.
  std::span<std::int32_t> error_words;    ///< By slot: a fragment's words that get a record, in order. Likewise.

  [[nodiscard]] constexpr std::size_t events() const { return block.events(); }
  [[nodiscard]] constexpr std::size_t segments() const { return block.fragments.size(); }
  [[nodiscard]] constexpr std::size_t first_segment(std::size_t event) const { return block.offsets[event]; }
  [[nodiscard]] constexpr std::size_t slots() const { return block.bytes.size() / sizeof(std::int32_t); }
  [[nodiscard]] constexpr std::size_t largest_segment() const { return block.largest_fragment / sizeof(std::int32_t); }

  [[nodiscard]] constexpr Segment segment(int index) const {
    const daq::Fragment& fragment = block.fragments[index];
    const bool decoded = daq::is_whole(fragment.size) && !block.faults[index].forbid_decoding();
    if (!decoded) return {2 * fragment.first_word, 0, fragment.event};
    return {2 * (fragment.first_word + 1), (fragment.size - daq::smallest_fragment_bytes) / 4, fragment.event};
  }

  [[nodiscard]] KOKKOS_FUNCTION std::span<const std::int32_t> words(const Segment& segment) const {
    const std::span<const std::int32_t> all(reinterpret_cast<const std::int32_t*>(block.bytes.data()), slots());
    return all.subspan(segment.first_slot, segment.size);
  }

  [[nodiscard]] constexpr FedCabling cabling(int index) const {
    return conditions.cabling_of(block.fragments[index].fed);
  }

  [[nodiscard]] constexpr ModuleBuckets buckets_of(int module) const { return conditions.buckets[module]; }

  [[nodiscard]] constexpr ErrorRecord explain_word(int index, std::int32_t word) const {
    return explain(word, static_cast<std::uint16_t>(block.fragments[index].fed), cabling(index));
  }
};

/// Calibrated digis.
struct DigiSource {
  static constexpr int segment_modules = 16;  ///< About as many as a FED reads.

  std::span<const Digi> digis;  ///< By slot.
  std::span<const Segment> segment_list;
  std::span<const std::uint32_t> offsets;  ///< The first segment of each event, then their number.
  std::size_t largest;

  [[nodiscard]] constexpr std::size_t events() const { return offsets.size() - 1; }
  [[nodiscard]] constexpr std::size_t first_segment(std::size_t event) const { return offsets[event]; }
  [[nodiscard]] constexpr std::size_t segments() const { return segment_list.size(); }
  [[nodiscard]] constexpr std::size_t slots() const { return digis.size(); }
  [[nodiscard]] constexpr std::size_t largest_segment() const { return largest; }
  [[nodiscard]] constexpr Segment segment(int index) const { return segment_list[index]; }

  static constexpr ModuleBuckets buckets_of(int module) {
    constexpr int count = sort_buckets / segment_modules;
    return {static_cast<std::uint16_t>(module % segment_modules * count), count};
  }
};

// The two schedules, for either source.
template <class Source>
void cluster_in_lanes(const ExecSpace& exec, const Source& source, Clustering clustering, const Staging& staging,
                      Workspace& workspace);
template <class Source>
void cluster_in_teams(const ExecSpace& exec, const Source& source, Clustering clustering, const Staging& staging,
                      Workspace& workspace);

}  // namespace fedreco::pixel
