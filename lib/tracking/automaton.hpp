#pragma once

// The cellular automaton, which makes track candidates from links. Each public function is one thread's share of a pass
// over the links. Atomics only take maxima, or build linked lists that are later read whole, so the result does not
// depend on the order of the threads.

#include "tracking/links.hpp"

namespace fedreco::tracking {

inline constexpr std::int32_t none = -1;

/// Up to three links, each of which continues the link before it.
struct Path {
  std::int32_t first;
  std::int32_t second = none;
  std::int32_t third = none;

  [[nodiscard]] constexpr int hits() const { return second == none ? 3 : third == none ? 4 : 5; }
};

/// A path that is worth a fit. With fewer than five hits, it repeats its last hit and its last doublet.
struct Candidate {
  std::array<std::int32_t, most_track_hits> hits;  ///< Rows in the block.
  std::array<std::int32_t, most_track_hits - 1> doublets;
  std::int32_t size;
  std::int32_t event;
};

/// The places of a link's two doublets. Several links can share a doublet, which still has only one place. That place
/// is 2i if link i is the first to have it as the outer doublet. If no link has, the place is 2i + 1, where link i is
/// the first to have it as the inner doublet.
struct alignas(8) LinkDoublets {
  std::int32_t inner;
  std::int32_t outer;
};

struct alignas(16) Doublet {
  std::int32_t inner_node = none;  ///< `none` in an unused place.
  std::int32_t next = none;        ///< Another doublet that ends on the same node.
  std::int32_t is_killed = 0;
  std::int32_t most_hits = 0;  ///< The length of the longest candidate that uses this doublet.
};

struct Automaton {
  LinkedNodes graph;
  DeviceSetup setup;
  Budget budget;
  DeviceView<LinkDoublets> doublets_of;  ///< By link.
  DeviceView<Doublet> doublets;
  DeviceView<std::int32_t> has_later_twin;  ///< By doublet.
  DeviceView<std::int32_t> list_heads;      ///< By node: 1 + the place of a doublet that ends on it, initially 0.
  DeviceView<std::int32_t> most_hits;       ///< By link: the length of the longest candidate that starts with it, or 0.

  KOKKOS_FUNCTION void name_doublets(int index) const {
    const Link link = graph.links(index);
    const IndexRange before = links_through(link.inner);
    const IndexRange own = links_through(link.middle);
    doublets(2 * index) = doublets(2 * index + 1) = {};
    has_later_twin(2 * index) = has_later_twin(2 * index + 1) = 0;
    if (!budget.pay_tests(link.event, before.size() + own.size())) return;
    const int continued = first_with(before, &Link::outer, link.middle);
    const LinkDoublets names{continued != none ? 2 * continued : 2 * first_with(own, &Link::inner, link.inner) + 1,
                             2 * first_with(own, &Link::outer, link.outer)};
    doublets_of(index) = names;
    if (names.inner / 2 == index) enlist(names.inner, link.inner, link.middle);
    if (names.outer / 2 == index) enlist(names.outer, link.middle, link.outer);
  }

  /// Twins are doublets that end on one node and come from the same direction. They arise where overlapping modules
  /// give a particle two hits in a layer. They are rare, so this pass only finds them, and marks the earlier one.
  KOKKOS_FUNCTION void find_twins(int place) const {
    const int event = graph.links(place / 2).event;
    if (budget.is_exceeded(event)) return;
    const int end = end_of(place);
    const Ray own = ray_of(place, end);
    int steps = 0;
    for (int other = doublets(place).next; other != none; other = doublets(other).next, ++steps) {
      const Ray ray = ray_of(other, end);
      if (!(is_parallel(own, ray) || is_parallel(ray, own))) continue;
      store_relaxed(has_later_twin(order_of(own, end) < order_of(ray, end) ? place : other), 1);
    }
    static_cast<void>(budget.pay_tests(event, 2 * steps));
  }

  /// Of two twins, the longer is killed. As in CMSSW, a doublet is compared with its later twins until one kills it.
  KOKKOS_FUNCTION void run_fishbone(int place, const DeviceView<const std::uint16_t>& hit_modules) const {
    if (budget.is_exceeded(graph.links(place / 2).event)) return;
    const int end = end_of(place);
    const Ray own = ray_of(place, end);
    const auto module_of = [&](const Ray& ray) { return hit_modules(graph.nodes.hit(ray.start)); };
    const auto for_each_later_twin = [&](auto visit) {
      for (int other = list_heads(end) - 1; other != none; other = doublets(other).next) {
        const Ray ray = ray_of(other, end);
        if (is_parallel(own, ray) && order_of(ray, end) > order_of(own, end) && module_of(ray) != module_of(own))
          visit(other, order_of(ray, end), ray.length2 < own.length2);
      }
    };
    constexpr std::uint64_t never = ~std::uint64_t{0};
    std::uint64_t killed_at = never;
    bool has_longer_twin = false;
    for_each_later_twin([&](int, std::uint64_t order, bool is_shorter) {
      if (is_shorter && order < killed_at) killed_at = order;
      if (!is_shorter) has_longer_twin = true;
    });
    if (killed_at != never) store_relaxed(doublets(place).is_killed, 1);
    if (!has_longer_twin) return;
    for_each_later_twin([&](int other, std::uint64_t order, bool) {
      if (order < killed_at) store_relaxed(doublets(other).is_killed, 1);
    });
  }

  KOKKOS_FUNCTION void measure_candidates(int index) const {
    int most = 0;
    if (!budget.is_exceeded(graph.links(index).event) && may_start(index)) {
      for_each_path<true>(index, [&](const Path& path) {
        most = lanes::max(most, path.hits());
        for_each_doublet(path, [&](int place) { budget.atomics.raise_to(doublets(place).most_hits, path.hits()); });
      });
    }
    most_hits(index) = most < setup->config.quality.min_hits ? 0 : most;
  }

  /// Visits the candidates that start with a link and share no doublet with a longer one.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_candidate(int index, Visit visit) const {
    const int most = most_hits(index);
    if (most == 0 || doublets(doublets_of(index).outer).most_hits > most) return;
    const auto offer = [&](const Path& path) {
      bool is_longest = true;
      for_each_doublet(path, [&](int place) { is_longest &= doublets(place).most_hits == path.hits(); });
      if (is_longest) visit(path);
    };
    if (most == 3) {
      offer(Path{index});
    } else {
      for_each_path<false>(index, offer);
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION Candidate candidate_of(const Path& path) const {
    const int second = path.second == none ? path.first : path.second;
    const int third = path.third == none ? second : path.third;
    const Link link = graph.links(path.first);
    const DeviceView<std::int32_t>& hit = graph.nodes.hit;
    return {{hit(link.inner), hit(link.middle), hit(link.outer), hit(graph.links(second).outer),
             hit(graph.links(third).outer)},
            {doublets_of(path.first).inner, doublets_of(path.first).outer, doublets_of(second).outer,
             doublets_of(third).outer},
            path.hits(),
            link.event};
  }

 private:
  /// A doublet, seen from the node that it ends on.
  struct Ray {
    int start;
    Vec2<float> xy;
    float z;
    float length2;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int end_of(int place) const {
    const Link link = graph.links(place / 2);
    return place % 2 == 0 ? link.outer : link.middle;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Ray ray_of(int place, int end) const {
    const int start = doublets(place).inner_node;
    const Vec2<float> xy = graph.nodes.xy(start) - graph.nodes.xy(end);
    const float z = graph.nodes.z(start) - graph.nodes.z(end);
    return {start, xy, z, xy.norm2() + z * z};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_parallel(const Ray& a, const Ray& b) const {
    return square(a.xy.dot(b.xy) + a.z * b.z) >= setup->config.links.fishbone_cos2 * a.length2 * b.length2;
  }

  /// Says which of two twins is the earlier: they are ordered by pair of layers, then by inner hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t order_of(const Ray& ray, int end) const {
    const Nodes& nodes = graph.nodes;
    return std::uint64_t{setup->pair_index[nodes.layer(ray.start)][nodes.layer(end)]} << 32U | nodes.hit(ray.start);
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_doublet(const Path& path, Visit visit) const {
    visit(doublets_of(path.first).inner);
    visit(doublets_of(path.first).outer);
    if (path.second != none) visit(doublets_of(path.second).outer);
    if (path.third != none) visit(doublets_of(path.third).outer);
  }

  [[nodiscard]] KOKKOS_FUNCTION IndexRange links_through(int node) const {
    return {static_cast<int>(graph.first_link(node)), static_cast<int>(graph.first_link(node + 1))};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first_with(IndexRange links, std::int32_t Link::*end, int node) const {
    int found = none;
    for (int i = links.end - 1; i >= links.begin; --i) found = graph.links(i).*end == node ? i : found;
    return found;
  }

  KOKKOS_FUNCTION void enlist(int place, int inner, int outer) const {
    doublets(place).inner_node = inner;
    doublets(place).next = budget.atomics.exchange(list_heads(outer), place + 1) - 1;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool may_start(int index) const {
    const Link link = graph.links(index);
    const int pair = setup->pair_index[graph.nodes.layer(link.inner)][graph.nodes.layer(link.middle)];
    return setup->config.doublets.starts_chain[pair] != 0 && doublets(doublets_of(index).inner).is_killed == 0 &&
           doublets(doublets_of(index).outer).is_killed == 0;
  }

  /// Visits the links that continue link `index` with a doublet that is not killed. Returns false if there is none.
  template <bool Pay, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION bool for_each_next(int index, Visit visit) const {
    const Link link = graph.links(index);
    const IndexRange next = links_through(link.outer);
    if (Pay && !budget.pay_tests(link.event, next.size())) return false;
    bool found = false;
    for (int i = next.begin; i < next.end; ++i) {
      if (graph.links(i).inner != link.middle || doublets(doublets_of(i).outer).is_killed != 0) continue;
      found = true;
      visit(i);
    }
    return found;
  }

  /// Visits each path that starts with link `first`, and either cannot be continued or has five hits.
  template <bool Pay, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_path(int first, Visit visit) const {
    const auto go_on = [&](int second) {
      const auto finish = [&](int third) { visit(Path{first, second, third}); };
      if (!for_each_next<Pay>(second, finish)) finish(none);
    };
    if (!for_each_next<Pay>(first, go_on)) visit(Path{first});
  }
};

}  // namespace fedreco::tracking
