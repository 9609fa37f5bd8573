#pragma once

// The buffers in which both schedules leave their results for `collect`. The unit of work is a segment: all the digis
// of some modules in one event, such as those of one FED. Each input word has its own element (slot) in these buffers,
// so two segments never write to the same place.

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

/// Packs a cluster's bounds into four bytes. Each byte can only grow as pixels join, so one SIMD maximum merges two
/// boxes. The column takes two bytes. Int is std::int32_t or a SIMD vector of them.
template <class Int>
constexpr Int make_box(Int min_row, Int max_row, Int max_col) {
  const Int capped = max_col < 255 ? max_col : 255;
  return max_row | (255 - min_row) << 8 | capped << 16 | (max_col - capped) << 24;
}

struct alignas(16) StagedCluster {
  std::uint32_t charge;
  std::uint32_t size;
  std::int32_t box;
  std::int32_t key;  ///< The key of the cluster's lowest pixel.

  [[nodiscard]] constexpr std::uint16_t min_row() const { return 255 - (box >> 8 & 0xFF); }
  [[nodiscard]] constexpr std::uint16_t max_row() const { return box & 0xFF; }
  [[nodiscard]] constexpr std::uint16_t min_col() const { return col_of(key); }
  [[nodiscard]] constexpr std::uint16_t max_col() const { return (box >> 16 & 0xFF) + (box >> 24 & 0xFF); }
};

/// A full module's charge can exceed 32 bits. The sum then saturates, and so passes any threshold.
constexpr std::uint32_t add_charge(std::uint32_t charge, std::uint32_t more) {
  return charge + more < more ? 0xFFFFFFFFU : charge + more;
}

inline constexpr std::int32_t no_cluster = -1;

struct StagedDigi {
  Digi digi;
  std::int32_t cluster;  ///< The slot of its cluster, or no_cluster.
};

/// The slots that hold one module's results for one event, in their final order. All zero if it has no digis.
struct StagedModule {
  std::uint32_t first_cluster;
  std::uint32_t end_cluster;
  std::uint32_t first_digi;
  std::uint32_t end_digi;
  std::uint32_t duplicates;
};

struct Staging {
  /// Unused slots at the end, so that clusters can be copied 8 at a time.
  static constexpr std::size_t spare_clusters = 8;

  DeviceView<StagedModule> modules;  ///< By event, then module.
  DeviceView<StagedCluster> clusters;
  DeviceView<StagedDigi> digis;   ///< Empty unless digis are kept.
  DeviceView<EdgeCharges> edges;  ///< Indexed like `clusters`. Empty unless the hits step runs.

  [[nodiscard]] KOKKOS_FUNCTION std::span<StagedModule> modules_of(std::size_t event) const {
    return span_of(modules, event * most_modules, most_modules);
  }
};

}  // namespace fedreco::pixel
