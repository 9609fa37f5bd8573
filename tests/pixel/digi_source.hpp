#pragma once

#include <vector>

#include "pixel/calibrated_digi.hpp"
#include "pixel/device_conditions.hpp"
#include "pixel/staging.hpp"

namespace fedreco::pixel {

/// Runs the clustering kernels on the digis of some events, which may be in any order. Makes all the extras.
FoundClusters cluster_digis(const ExecSpace& exec, std::span<const std::vector<CalibratedDigi>> events,
                            Clustering clustering, Workspace& workspace);

/// Takes the place of RawSource, so that a test can choose each digi's charge.
struct DigiSource {
  static constexpr int segment_modules = 16;  ///< About as many as a FED reads.

  DeviceView<const Digi> digis;  ///< By slot.
  DeviceView<const Segment> segment_list;
  DeviceView<const std::uint32_t> offsets;  ///< The first segment of each event, then the number of segments.
  std::size_t largest;

  [[nodiscard]] std::size_t events() const { return offsets.size() - 1; }
  [[nodiscard]] std::size_t segments() const { return segment_list.size(); }
  [[nodiscard]] std::size_t slots() const { return digis.size(); }
  [[nodiscard]] std::size_t largest_segment() const { return largest; }
  [[nodiscard]] KOKKOS_FUNCTION std::size_t first_segment(std::size_t event) const { return offsets(event); }
  [[nodiscard]] KOKKOS_FUNCTION Segment segment(int index) const { return segment_list(index); }

  static constexpr ModuleBuckets buckets_of(int module) {
    constexpr int count = sort_buckets / segment_modules;
    return {static_cast<std::uint16_t>(module % segment_modules * count), count};
  }
};

/// For the team schedule.
template <class Lists, class Counters, class Take>
KOKKOS_FORCEINLINE_FUNCTION void load_digis(const Team& team, const DigiSource& source, const Segment& segment,
                                            const Lists& /*lists*/, Counters& /*counters*/, Take take) {
  team_for(team, 0, static_cast<int>(segment.size), [&](int i) { take(i, source.digis(segment.first_slot + i)); });
}

/// For the lane schedule.
template <class Lists>
int load_digis(const DigiSource& source, int /*index*/, const Segment& segment, Lists lists) {
  for (std::uint32_t i = 0; i < segment.size; ++i) {
    lists.keys[i] = source.digis(segment.first_slot + i).key;
    lists.signals[i] = source.digis(segment.first_slot + i).signal;
  }
  return static_cast<int>(segment.size);
}

inline void prefetch_input(const DigiSource& /*source*/, const Segment& /*segment*/) {}
inline void prefetch_conditions(const DigiSource& /*source*/, int /*index*/, std::size_t /*part*/,
                                std::size_t /*parts*/) {}

}  // namespace fedreco::pixel
