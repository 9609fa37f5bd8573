#pragma once

// What both schedules hand to `collect`. The unit of work is a segment: all the digis of some modules of one event,
// such as a FED's. Each of its input words owns a slot in the staging arrays, so segments never meet.

#include <cstdint>
#include <span>

#include "pixel/layout.hpp"

namespace fedreco::pixel {

struct Segment {
  std::uint32_t first_slot;
  std::uint32_t size;
  std::uint32_t event;
};

struct StagedCluster {
  std::uint32_t charge;
  std::uint32_t size;
  std::uint16_t min_row;
  std::uint16_t max_row;
  std::uint16_t min_col;
  std::uint16_t max_col;
};

/// A full module's charge can pass 32 bits.
constexpr std::uint32_t stored_charge(std::uint64_t electrons) {
  return electrons < 0xFFFFFFFFU ? static_cast<std::uint32_t>(electrons) : 0xFFFFFFFFU;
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
  std::span<ModuleTally> tallies;  ///< By event, then module.
  std::span<StagedCluster> clusters;
  std::span<StagedDigi> digis;  ///< Empty unless digis are kept.

  [[nodiscard]] constexpr std::span<ModuleTally> tallies_of(const Segment& segment) const {
    return tallies.subspan(std::size_t{segment.event} * module_count, module_count);
  }
};

}  // namespace fedreco::pixel
