#pragma once

#include <algorithm>
#include <limits>
#include <numeric>

#include "core/simd/lanes.hpp"
#include "pixel/layout.hpp"

namespace fedreco::pixel {

/// Replaces a key's module by the index of that module's run of digis in the segment.
inline lanes::Ints key_in_run(lanes::Ints key, lanes::Ints run) {
  return (key & (key_module_step - 1)) | run * key_module_step;
}

/// Finds each key's position in sorted order. The keys come from key_in_run, are distinct, and are already grouped by
/// run. `starts` has the index of each run's first key, then `size`, and may be overwritten. Each list has room for
/// `size` values and one more vector and step.
inline void rank_within_runs(std::int32_t* keys, int size, std::int32_t* starts, std::int32_t* ranks) {
  using namespace lanes;
  constexpr int longest_counted = 1024;  // Counting takes quadratic time, but up to here it beats sorting.
  // Steps of several keys may pass the end of the runs, where all keys are larger.
  constexpr int step = 8;
  std::fill_n(keys + size, step, std::numeric_limits<std::int32_t>::max());
  for (int i = 0; i < size; i += width) {
    const int begin = starts[module_of(keys[i])];
    const int end = starts[module_of(keys[std::min(i + width, size) - 1]) + 1];
    if (end - begin > longest_counted) {
      std::iota(starts, starts + size, 0);
      std::sort(starts, starts + size, [&](int a, int b) { return keys[a] < keys[b]; });
      for (int rank = 0; rank < size; ++rank) ranks[starts[rank]] = rank;
      return;
    }
    const Ints own = load(keys + i);
    Ints rank = broadcast(begin);
    for (const std::int32_t* other = keys + begin; other < keys + end; other += step) {
      for (int k = 0; k < step; ++k) rank = own > other[k] ? rank + 1 : rank;
    }
    store(ranks + i, rank);
  }
}

}  // namespace fedreco::pixel
