#pragma once

#include <algorithm>
#include <numeric>

#include "core/lanes.hpp"
#include "pixel/layout.hpp"

namespace fedreco::pixel {

/// For distinct keys that are grouped by module: the place of each once every group is sorted where it stands.
/// It overwrites the keys and `starts`. Each list has room for a vector past `size`.
inline void rank_within_modules(std::int32_t* keys, int size, std::int32_t* starts, std::int32_t* ranks) {
  using namespace lanes;
  // With each module renumbered by its place, a key's rank is the number of smaller keys.
  int group = -1;
  for (int i = 0, last_module = -1; i < size; ++i) {
    starts[group + 1] = i;
    group += static_cast<int>(module_of(keys[i]) != last_module);
    last_module = module_of(keys[i]);
    keys[i] += (group - last_module) * key_module_step;
  }
  starts[group + 1] = size;

  constexpr int longest_counted = 1024;  // Counting is quadratic, and beats sorting up to about here.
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
    for (int other = begin; other < end; ++other) rank -= own > keys[other];
    store(ranks + i, rank);
  }
}

}  // namespace fedreco::pixel
