#pragma once

// The nodes that may be inner partners for the hits of one layer. For a disk, only a quarter of the barrel's nodes may.

#include "tracking/lanes/links.hpp"

namespace fedreco::tracking {
inline namespace FEDRECO_LANES_TAG {

static_assert(lanes::width <= Nodes::padding);

/// Columns of floats. They are padded, so a SIMD load may go past their end.
struct PolarColumns {
  const void* r;
  const void* z;
  const void* phi;
  const void* size;

  static PolarColumns of(const Nodes& nodes) {
    return {nodes.r.data(), nodes.z.data(), nodes.phi.data(), nodes.size.data()};
  }

  [[nodiscard]] PolarHit<lanes::Floats> from(std::ptrdiff_t row) const {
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
    const PolarColumns all = PolarColumns::of(nodes);
    first_node_ = nodes.of_event(event).begin;
    int count = 0;
    for (const PairCuts cuts : inward) {
      const IndexRange layer = nodes.of_layer(event, cuts.layers.inner);
      for (int first = layer.begin; first < layer.end; first += lanes::width) {
        const PolarHit<lanes::Floats> hits = all.from(first);
        const Ints is_listed = may_be_inner(cuts, hits) & (lanes::count_from(first) < layer.end);
        const unsigned chosen = lanes::bits(is_listed);
        lanes::store(&rows_[first - first_node_], count + is_listed - lanes::running_sum(is_listed));
        lanes::append(r_, count, Ints(hits.r), chosen);
        lanes::append(z_, count, Ints(hits.z), chosen);
        lanes::append(phi_, count, Ints(hits.phi), chosen);
        lanes::append(size_, count, Ints(hits.size), chosen);
        count = lanes::append(node_, count, lanes::count_from(first), chosen);
      }
      rows_[layer.end - first_node_] = count;
    }
  }

  [[nodiscard]] PolarColumns hits() const { return {r_, z_, phi_, size_}; }
  [[nodiscard]] const std::int32_t* nodes() const { return node_; }
  /// The number of listed nodes before `node`, which is a node of an inner layer or the end of such a layer.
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
