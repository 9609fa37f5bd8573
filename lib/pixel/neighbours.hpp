#pragma once

#include <cstdint>

#include "pixel/layout.hpp"

namespace fedreco::pixel {

/// Calls `join(other)` for the digis before `index` that touch it by a side or a corner. `key_at(i)` gives the key of
/// digi i, and the digis are sorted by key. If a key repeats, `join` may be called for any of its copies.
template <class KeyAt, class Join>
constexpr void for_each_earlier_neighbour(int index, KeyAt key_at, Join join) {
  // Keys have unused values around a module's rows and columns, so the edges need no test.
  const std::int32_t key = key_at(index);
  if (index > 0 && key_at(index - 1) == key - 1) join(index - 1);

  // The previous column is usually only a few digis back, so this is an exponential search.
  const std::int32_t lowest = key - key_column_step - 1;
  int first = index;
  int step = 1;
  for (; first >= step && key_at(first - step) >= lowest; step *= 2) first -= step;
  for (step /= 2; step > 0; step /= 2) {
    if (first >= step && key_at(first - step) >= lowest) first -= step;
  }
  for (; key_at(first) <= lowest + 2; ++first) join(first);
}

}  // namespace fedreco::pixel
