#pragma once

// The fixed numbers in tracking's results. Host code can include this header, because it is free of Kokkos.

#include <cstdint>

namespace fedreco::tracking {

inline constexpr int most_track_hits = 5;
inline constexpr std::int32_t no_row = -1;  ///< Stands for a hit or a vertex that a track does not have.

// The step in which an event went over a work limit. The value is also the word of the event's error record.
inline constexpr std::uint8_t given_up_in_tracks = 1;
inline constexpr std::uint8_t given_up_in_vertices = 2;

}  // namespace fedreco::tracking
