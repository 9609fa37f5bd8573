#pragma once

// Connected components for the lane schedule. Each cluster becomes a tree of digis, whose root is its lowest pixel. To
// find neighbours, a module's digis are drawn into an image that has a cell for each pixel. A cell holds a digi's index
// plus an offset, the stamp. The stamp grows with each use, so the image rarely needs clearing.

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "core/simd/math.hpp"
#include "pixel/morphing.hpp"
#include "pixel/neighbours.hpp"

namespace fedreco::pixel {

class LaneLabeller {
 public:
  /// The image has a cell for each column and row of a key, and a margin on both sides.
  static constexpr int image_margin = (window::radius + 1) * key_column_step;
  static constexpr int image_cells = 2 * image_margin + module_columns * key_column_step;
  /// The most digis that the image's 16-bit cells can tell apart.
  static constexpr int most_image_digis = 0xFF00;
  /// Loops over a module's digis go in steps of this size, so that the CPU predicts their branches well.
  static constexpr int step = 8;

  /// Each list has room for a segment, a vector and a step. Only `image`, `keys` and `parents` keep their contents
  /// between calls.
  struct Buffers {
    std::uint16_t* image;
    const std::int32_t* keys;
    std::int32_t* parents;
    std::int32_t* cells;
    std::int32_t* bridges;
  };

  explicit LaneLabeller(const Buffers& buffers) : lists_(buffers) {}

  /// For digis in any order within each module. `runs` has the first digi of each module, then the number of digis.
  /// `weak` has the digis that touch no other, and ends in the same way. Returns false, with no result, if a pixel
  /// occurs twice.
  [[nodiscard]] bool link_unsorted(std::span<const std::int32_t> runs, const std::int32_t* weak) {
    using namespace lanes;
    const int size = runs.back();
    const int stamp = take_stamps(size + step);
    const Buffers lists = lists_;
    for (int i = 0; i < size; i += width) store(lists.cells + i, load(lists.keys + i) & (key_module_step - 1));
    std::fill_n(lists.cells + size, std::max(step, width), 0);
    Ints duplicates{};
    for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
      draw(lists, runs[run], runs[run + 1], stamp);
      duplicates |= choose_parents(lists, runs[run], runs[run + 1], stamp);
      if (*weak < runs[run + 1]) [[unlikely]]
        weak = set_apart(weak, runs[run], runs[run + 1], stamp);
    }
    if (bits(duplicates != 0) != 0) return false;
    shorten_paths(lists.parents, size);
    join_bridges(size);
    return true;
  }

  /// For any number of digis, sorted by key.
  template <class IsWeak>
  void link_sorted(int size, IsWeak is_weak) {
    for (int i = 0; i < size; ++i) {
      lists_.parents[i] = i;
      for_each_earlier_neighbour(
          i, [&](int k) { return lists_.keys[k]; },
          [&](int other) {
            if (!is_weak(i) && !is_weak(other)) unite(i, other);
          });
    }
  }

  /// These join the clusters that morphing links. Call morph_unsorted after link_unsorted, and morph_sorted after
  /// link_sorted.
  __attribute__((noinline)) void morph_unsorted(std::span<const std::int32_t> runs) {
    for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
      if (is_morphed(module_of(lists_.keys[runs[run]]))) morph_module(runs[run], runs[run + 1]);
    }
  }

  __attribute__((noinline)) void morph_sorted(int size) const {
    for (int i = 0; i < size; ++i) {
      if (!is_morphed(module_of(lists_.keys[i]))) continue;
      for_each_earlier_link(
          i, lists_.keys, size, [&](int other) { return root_of(other) != root_of(i); },
          [&](int other) { unite(i, other); });
    }
  }

  /// Nearly every root is within three steps, so those are taken without a test.
  [[nodiscard]] int root_of(int index) const {
    std::int32_t* parents = lists_.parents;
    index = parents[parents[parents[index]]];
    while (parents[index] != index) [[unlikely]] {
        index = parents[index] = parents[parents[index]];
      }
    return index;
  }

 private:
  using Cells = std::uint16_t __attribute__((vector_size(16)));  ///< Eight rows of a column.
  using Bytes8 = std::uint8_t __attribute__((vector_size(8)));
  using Halves = std::uint64_t __attribute__((vector_size(16)));
  static constexpr std::int32_t no_bridge = -1;

  /// Reserves `count` numbers that are larger than every cell of the image, and returns the first.
  int take_stamps(int count) {
    if (next_stamp_ + count > 0xFFFF) {
      std::memset(lists_.image, 0, image_cells * sizeof *lists_.image);
      next_stamp_ = 1;
    }
    next_stamp_ += count;
    return next_stamp_ - count;
  }

  // This draws each pixel's cluster into the image. Four loads then show whether another cluster is near a digi.
  void morph_module(int begin, int end) {
    const auto stamp = static_cast<std::uint16_t>(take_stamps(end - begin));
    std::uint16_t* image = lists_.image + image_margin;
    const std::int32_t* cells = lists_.cells;
    // Any ancestor can stand for the cluster. If it is not the root, at worst that causes an unnecessary union.
    const std::int32_t* parents = lists_.parents;
    for (int i = begin; i < end; ++i)
      image[cells[i]] = static_cast<std::uint16_t>(stamp + parents[parents[parents[parents[i]]]] - begin);
    std::int32_t* candidates = lists_.bridges;
    int count = 0;
    for (int i = begin; i < end; ++i) {
      const std::uint16_t* centre = image + cells[i];
      const std::uint16_t own = *centre;
      Cells highest_other{};
      for (int col = -morphing_reach; col <= 0; ++col) {
        const auto column = lanes::read<Cells>(centre + col * key_column_step - morphing_reach);
        const Cells other = column == own ? Cells{} : column;
        highest_other = other > highest_other ? other : highest_other;
      }
      const auto found = std::bit_cast<Halves>(highest_other >= stamp);
      candidates[count] = i;
      count += (found[0] | found[1]) != 0 ? 1 : 0;
    }
    for (const int i : std::span(candidates, count)) join_linked(i, image + window::origin(cells[i]), stamp, begin);
  }

  void join_linked(int index, const std::uint16_t* origin, std::uint16_t stamp, int begin) const {
    const std::uint16_t own = origin[window::radius * (key_column_step + 1)];
    // Each element is a row of the window, with a bit for each column. `from_first` has the pixels of rows 0 to 7,
    // `from_second` those of rows 1 to 8, and `others` those of rows 1 to 8 that belong to other clusters.
    Cells from_first{};
    Cells from_second{};
    Cells others{};
    for (int col = 0; col < window::size; ++col) {
      const Cells bit = (Cells{} + 1) << col;
      const auto column = lanes::read<Cells>(origin + col * key_column_step + 1);
      const Cells hit = column >= stamp ? bit : Cells{};
      from_first |= lanes::read<Cells>(origin + col * key_column_step) >= stamp ? bit : Cells{};
      from_second |= hit;
      if (col <= window::radius) others |= column == own ? Cells{} : hit;
    }
    const auto low_bytes = [](Cells rows) {
      return std::bit_cast<window::Mask>(__builtin_convertvector(rows, Bytes8));
    };
    const auto widened = [&](Cells rows) { return low_bytes(rows | rows >> 1 | rows >> 2); };
    const window::Mask dilated = (widened(from_first | from_second) | widened(from_second) >> 8U) & window::all;
    for (window::Mask found = window::linked(dilated) & low_bytes(others >> 1); found != 0; found &= found - 1) {
      const int place = std::countr_zero(found);
      unite(index, begin + origin[(place % 8 + 1) * key_column_step + place / 8 + 1] - stamp);
    }
  }

  // The image is not cleared between modules. A cell counts only if its value belongs to a digi of the current module.
  static void draw(const Buffers& lists, int begin, int end, int stamp) {
    std::uint16_t* image = lists.image + image_margin;
    // The last step also draws digis of the next module. The loop runs backwards, so this module's digis overwrite
    // them.
    for (int i = begin + ((end - 1 - begin) & -step); i >= begin; i -= step) {
      const std::int32_t* cells = lists.cells + i;
      for (int k = step - 1; k >= 0; --k) image[cells[k]] = static_cast<std::uint16_t>(stamp + i + k);
    }
  }

  // Each digi takes the earliest of its lower neighbours as its parent. These touch each other, except that the one at
  // (row + 1, col - 1) may be apart from the rest. Then a second neighbour is noted as a bridge, and joined later. The
  // result is non-zero if a pixel occurs twice.
  static lanes::Ints choose_parents(const Buffers& lists, int begin, int end, int stamp) {
    using namespace lanes;
    using Pair = std::uint32_t __attribute__((vector_size(sizeof(Ints))));
    const std::uint16_t* image = lists.image + image_margin;
    // These give a digi's place in the module. Any other cell wraps around, to a value above `last`.
    const auto first = static_cast<std::uint32_t>(stamp + begin);
    const auto low = [&](Ints pair) { return Ints((Pair(pair) - first) & 0xFFFFU); };
    const auto high = [&](Ints pair) { return Ints((Pair(pair) - (first << 16U)) >> 16U); };
    const Ints last = broadcast(end - 1 - begin);
    Ints duplicates{};
    Ints self = count_from(0);
    for (int i = begin; i < end; i += width, self += width) {
      const Ints own_column = fetch(image - 1, lists.cells + i);
      const auto [two_lower, one_higher] = fetch_pairs(image - key_column_step - 1, lists.cells + i);
      const Ints above = low(one_higher);
      const Ints beside = high(two_lower);
      const Ints lower = min(low(two_lower), low(own_column));
      duplicates |= (high(own_column) ^ self) & ~(self > last);
      const Ints earliest = min(min(lower, above), beside);
      const Ints other = max(lower, above);
      store(lists.parents + i, (earliest > last ? self : earliest) + begin);
      store(lists.bridges + i, (other + begin) | (other > last) | ~(beside > last));
    }
    return duplicates;
  }

  /// Weak digis are rare, so their module is linked a second time, without them. Returns the next module's weak digis.
  __attribute__((noinline)) const std::int32_t* set_apart(const std::int32_t* weak, int begin, int end, int stamp) {
    const std::span own(weak, std::find_if(weak, weak + (end - begin), [&](int i) { return i >= end; }));
    for (const int i : own) lists_.image[image_margin + lists_.cells[i]] = 0;
    choose_parents(lists_, begin, end, stamp);
    for (const int i : own) {
      lists_.parents[i] = i;
      lists_.bridges[i] = no_bridge;
    }
    return weak + own.size();
  }

  // Most parents are in the same vector, where going up the tree is one permutation.
  static void shorten_paths(std::int32_t* parents, int size) {
    using namespace lanes;
    for (int i = 0; i < size; i += width) {
      const Ints parent = load(parents + i);
      Ints top = (parent & -width) == i ? parent : count_from(i);
      for (int reach = 1; reach < width; reach *= 2) top = permute(top, top);
      store(parents + i, permute(parent, top));
    }
  }

  void unite(int a, int b) const {
    a = root_of(a);
    b = root_of(b);
    lists_.parents[a] = lists_.parents[b] = lists_.keys[a] < lists_.keys[b] ? a : b;
  }

  void join_bridges(int size) const {
    using namespace lanes;
    std::int32_t* bridges = lists_.bridges;
    store(bridges + size, broadcast(no_bridge));
    for (int i = 0; i < size; i += width) {
      for (unsigned found = bits(load(bridges + i) != no_bridge); found != 0; found &= found - 1) {
        const int index = i + std::countr_zero(found);
        unite(index, bridges[index]);
      }
    }
  }

  Buffers lists_;
  int next_stamp_ = 0xFFFF;  // So that the first use clears the image.
};

}  // namespace fedreco::pixel
