#pragma once

// The nodes that may be inner partners of a layer. Towards a disk, that is a quarter of the barrel's.

#include "tracking/lanes/links.hpp"

namespace fedreco::tracking {
inline namespace FEDRECO_LANES_TAG {

static_assert(lanes::width <= Nodes::padding);

/// Columns of floats, which may be read a vector past their end.
struct SpotColumns {
  const void* r;
  const void* z;
  const void* phi;
  const void* size;

  static SpotColumns of(const Nodes& nodes) {
    return {nodes.r.data(), nodes.z.data(), nodes.phi.data(), nodes.size.data()};
  }

  [[nodiscard]] Spot<lanes::Floats> from(std::ptrdiff_t row) const {
    const auto in = [row](const void* column) {
      return lanes::read<lanes::Floats>(static_cast<const float*>(column) + row);
    };
    return {in(r), in(z), in(phi), in(size)};
  }
};

class Shortlist {
 public:
  explicit Shortlist(SearchMemory& memory)
      : r_(memory.take_list()),
        z_(memory.take_list()),
        phi_(memory.take_list()),
        size_(memory.take_list()),
        node_(memory.take_list()),
        rows_(memory.take_list()) {}

  void fill(const Nodes& nodes, int event, const PairList& inward) {
    using lanes::Ints;
    const SpotColumns all = SpotColumns::of(nodes);
    first_node_ = nodes.of_event(event).begin;
    int count = 0;
    for (const PairCuts cuts : inward) {
      const Stretch layer = nodes.of_layer(event, cuts.layers.inner);
      for (int first = layer.begin; first < layer.end; first += lanes::width) {
        const Spot<lanes::Floats> spots = all.from(first);
        const Ints is_listed = may_be_inner(cuts, spots) & (lanes::count_from(first) < layer.end);
        const unsigned chosen = lanes::bits(is_listed);
        lanes::store(&rows_[first - first_node_], count + is_listed - lanes::running_sum(is_listed));
        lanes::append(r_, count, Ints(spots.r), chosen);
        lanes::append(z_, count, Ints(spots.z), chosen);
        lanes::append(phi_, count, Ints(spots.phi), chosen);
        lanes::append(size_, count, Ints(spots.size), chosen);
        count = lanes::append(node_, count, lanes::count_from(first), chosen);
      }
      rows_[layer.end - first_node_] = count;
    }
  }

  [[nodiscard]] SpotColumns spots() const { return {r_, z_, phi_, size_}; }
  [[nodiscard]] const std::int32_t* nodes() const { return node_; }
  /// The number of listed nodes before one of an inner layer, or before such a layer's end.
  [[nodiscard]] int row_of(int node) const { return rows_[node - first_node_]; }

 private:
  std::int32_t* r_;
  std::int32_t* z_;
  std::int32_t* phi_;
  std::int32_t* size_;
  std::int32_t* node_;
  std::int32_t* rows_;
  int first_node_ = 0;
};

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::tracking
