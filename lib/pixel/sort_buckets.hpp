#pragma once

// A team first sorts a segment's digis into buckets. Each module of the segment has a range of buckets, and spreads its
// columns evenly over that range. So a larger key never goes to an earlier bucket.

#include <cstdint>

#include "pixel/layout.hpp"

namespace fedreco::pixel {

inline constexpr int sort_buckets = 1024;

struct alignas(4) ModuleBuckets {
  std::uint16_t first = 0;
  std::uint16_t count = 0;

  [[nodiscard]] constexpr int of_key(std::int32_t key) const {
    constexpr int per_column = (1 << 16) / module_columns;
    return first + (col_of(key) * per_column * count >> 16);
  }
};

}  // namespace fedreco::pixel
