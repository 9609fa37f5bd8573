#pragma once

// Connected components for the lane schedule. A digi's label is the index of its cluster's lowest pixel.

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "core/lanes.hpp"
#include "pixel/neighbours.hpp"

namespace fedreco::pixel {

class LaneLabeller {
 public:
  /// A cell for each column and row of a key, with a margin on both sides.
  static constexpr int image_margin = 2 * key_column_step;
  static constexpr int image_cells = image_margin + (module_columns + 1) * key_column_step;
  /// What the image's 16-bit cells can number.
  static constexpr int most_image_digis = 0xFF00;

  /// Each list has room for a segment and a vector more.
  struct Buffers {
    std::uint16_t* image;
    const std::int32_t* keys;
    std::int32_t* labels;
    std::int32_t* work;
  };

  explicit LaneLabeller(const Buffers& buffers)
      : image_(buffers.image), keys_(buffers.keys), parents_(buffers.labels), work_(buffers.work) {}

  /// For digis in any order within each module. `runs` has the first digi of each module, then the number of digis.
  /// Returns false, with no labels, if a pixel occurs twice.
  [[nodiscard]] bool label_unsorted(std::span<const std::int32_t> runs) {
    const int size = runs.back();
    if (next_stamp_ + size + lanes::width > 0xFFFF) {
      std::memset(image_, 0, image_cells * sizeof *image_);
      next_stamp_ = 1;
    }
    const int stamp = next_stamp_;
    next_stamp_ += size + lanes::width;

    lanes::Ints duplicates{};
    for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
      draw(runs[run], runs[run + 1], stamp);
      duplicates |= choose_parents(runs[run], runs[run + 1], stamp);
    }
    if (lanes::bits(duplicates) != 0) return false;
    join_bridges(size);
    flatten(size);
    return true;
  }

  /// For any number of digis with rising keys.
  void label_sorted(int size) {
    for (int i = 0; i < size; ++i) {
      parents_[i] = i;
      for_each_earlier_neighbour(
          i, [&](int k) { return keys_[k]; }, [&](int other) { unite(i, other); });
    }
    for (int i = 0; i < size; ++i) parents_[i] = parents_[parents_[i]];
  }

 private:
  static constexpr std::int32_t no_bridge = -1;

  template <class Int>
  static Int cell_of(Int key) {
    return key & (key_module_step - 1);
  }

  // The image is not cleared between modules: a cell counts only if its stamp is one of the current module's.
  void draw(int begin, int end, int stamp) {
    std::uint16_t* cells = image_ + image_margin;
    const std::int32_t* keys = keys_;
    // Whole vectors, for a branch that predicts well. Going backwards, the module's own digis overwrite the surplus.
    for (int i = begin + (end - 1 - begin) / lanes::width * lanes::width; i >= begin; i -= lanes::width) {
      for (int k = i + lanes::width - 1; k >= i; --k) cells[cell_of(keys[k])] = static_cast<std::uint16_t>(stamp + k);
    }
  }

  // Each digi takes a lower neighbour as its parent. Those neighbours touch each other, except that the one at
  // (row + 1, col - 1) may be apart from the rest: a bridge, to be joined later. Returns the lanes with duplicates.
  lanes::Ints choose_parents(int begin, int end, int stamp) {
    using namespace lanes;
    const std::uint16_t* cells = image_ + image_margin;
    std::int32_t* parents = parents_;
    std::int32_t* bridges = work_;
    const auto low = [&](Ints pair) { return (pair & 0xFFFF) - stamp; };
    const auto high = [&](Ints pair) { return (pair >> 16 & 0xFFFF) - stamp; };
    const auto hit = [&](Ints index) { return (index >= begin) & (index < end); };
    Ints duplicates{};
    for (int i = begin; i < end; i += width) {
      const Ints cell = cell_of(load(keys_ + i));
      const Ints own_column = gather(cells - 1, cell);
      const Ints last_column = gather(cells - key_column_step - 1, cell);
      const Ints above = low(gather(cells - key_column_step + 1, cell));
      const Ints beside = high(last_column);
      const Ints corner = low(last_column);
      const Ints under = low(own_column);
      const Ints self = count_from(i);
      duplicates |= (high(own_column) != self) & (self < end);
      const Ints lower = hit(corner) ? corner : under;
      store(parents + i, hit(beside) ? beside : hit(lower) ? lower : hit(above) ? above : self);
      store(bridges + i, (hit(above) & hit(lower) & ~hit(beside)) != 0 ? above : broadcast(no_bridge));
    }
    return duplicates;
  }

  int find_root(int index) {
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }

  void unite(int a, int b) {
    a = find_root(a);
    b = find_root(b);
    parents_[a] = parents_[b] = keys_[a] < keys_[b] ? a : b;
  }

  void join_bridges(int size) {
    using namespace lanes;
    store(work_ + size, broadcast(no_bridge));
    for (int i = 0; i < size; i += width) {
      for (unsigned found = bits(load(work_ + i) != no_bridge); found != 0; found &= found - 1) {
        const int index = i + std::countr_zero(found);
        unite(index, work_[index]);
      }
    }
  }

  // Pointer jumping, until every parent is a root.
  void flatten(int size) {
    using namespace lanes;
    std::int32_t* parents = parents_;
    std::int32_t* unsettled = work_;
    store(parents + size, count_from(size));
    int count = 0;
    // Most parents are in the same vector, where a jump is one permutation.
    for (int i = 0; i < size; i += width) {
      Ints parent = load(parents + i);
      for (int reach = 1; reach < width; reach *= 2) parent = (parent & -width) == i ? permute(parent, parent) : parent;
      store(parents + i, parent);
      unsettled[count] = i;
      count += static_cast<int>(bits((parent & -width) != i) != 0);
    }
    while (count > 0) {
      const int pending = std::exchange(count, 0);
      for (int k = 0; k < pending; ++k) {
        const int i = unsettled[k];
        const Ints parent = load(parents + i);
        const Ints grandparent = gather(parents, parent);
        store(parents + i, grandparent);
        unsettled[count] = i;
        count += static_cast<int>(bits(grandparent != parent) != 0);
      }
    }
  }

  std::uint16_t* image_;
  const std::int32_t* keys_;
  std::int32_t* parents_;
  std::int32_t* work_;
  int next_stamp_ = 0xFFFF;  // So that the first use clears the image.
};

}  // namespace fedreco::pixel
