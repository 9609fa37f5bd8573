#pragma once

// What both schedules hand to `collect`. The unit of work is a segment: all the digis of some modules of one event,
// such as a FED's. Each of its input words owns a slot in the staging arrays, so segments never meet.

#include <cstdint>
#include <span>

#include "pixel/collections.hpp"
#include "pixel/layout.hpp"

namespace fedreco::pixel {

struct Segment {
  std::uint32_t first_slot;
  std::uint32_t size;
  std::uint32_t event;
};

/// A cluster's bounds, in four bytes that each only grow as pixels join, so that one SIMD maximum merges two. The
/// column takes two of them. Int is std::int32_t or SIMD lanes of it.
template <class Int>
constexpr Int make_box(Int min_row, Int max_row, Int max_col) {
  const Int capped = max_col < 255 ? max_col : 255;
  return max_row | (255 - min_row) << 8 | capped << 16 | (max_col - capped) << 24;
}

struct alignas(16) StagedCluster {
  std::uint32_t charge;
  std::uint32_t size;
  std::int32_t box;
  std::int32_t key;  ///< Of its lowest pixel.

  [[nodiscard]] constexpr std::uint16_t min_row() const { return 255 - (box >> 8 & 0xFF); }
  [[nodiscard]] constexpr std::uint16_t max_row() const { return box & 0xFF; }
  [[nodiscard]] constexpr std::uint16_t min_col() const { return col_of(key); }
  [[nodiscard]] constexpr std::uint16_t max_col() const { return (box >> 16 & 0xFF) + (box >> 24 & 0xFF); }

  /// For one of the cluster's digis. The lane schedule does the four at once.
  constexpr void add_to_edges(Digi digi, EdgeCharges& edges) const {
    const auto electrons_if = [&](bool on_edge) { return electrons_of(digi.signal) & -static_cast<int>(on_edge); };
    edges.min_row += electrons_if(row_of(digi.key) == min_row());
    edges.max_row += electrons_if(row_of(digi.key) == max_row());
    edges.min_col += electrons_if(col_of(digi.key) == min_col());
    edges.max_col += electrons_if(col_of(digi.key) == max_col());
  }
};

/// A full module's charge can pass 32 bits: it stops at the largest value, which passes any threshold.
constexpr std::uint32_t add_charge(std::uint32_t charge, std::uint32_t more) {
  return charge + more < more ? 0xFFFFFFFFU : charge + more;
}

inline constexpr std::int32_t no_cluster = -1;

struct StagedDigi {
  Digi digi;
  std::int32_t cluster;  ///< The slot of its cluster, or no_cluster.
};

/// Where one module of one event has its results, in their final order. All zero for a module without digis.
struct ModuleTally {
  std::uint32_t first_cluster;  ///< Slots.
  std::uint32_t end_cluster;
  std::uint32_t first_digi;
  std::uint32_t end_digi;
  std::uint32_t duplicates;
};

struct Staging {
  static constexpr std::size_t spare_clusters = 8;  ///< After the last slot, so that copies can go in whole steps.

  std::span<ModuleTally> tallies;  ///< By event, then module.
  std::span<StagedCluster> clusters;
  std::span<StagedDigi> digis;   ///< Empty unless digis are kept.
  std::span<EdgeCharges> edges;  ///< Beside the clusters. Empty unless hits follow.

  [[nodiscard]] constexpr std::span<ModuleTally> tallies_of(std::size_t event) const {
    return tallies.subspan(event * module_count, module_count);
  }
};

}  // namespace fedreco::pixel
