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
  std::array<std::int32_t, most_track_hits> nodes;
  std::array<std::int32_t, most_track_hits - 1> doublets;
  std::int32_t size;
  std::int32_t event;
};

/// The places of a link's two doublets. Several links can share a doublet, which still has only one place. That place
/// is 2i if link i is the first to have it as the outer doublet. If no link has, the place is 2i + 1, where link i is
/// the first to have it as the inner doublet.
struct alignas(16) LinkState {
  std::int32_t inner;
  std::int32_t outer;
  std::int32_t first_next;  ///< The first link that continues this one, or `none`.
  std::int32_t most_hits;   ///< The length of the longest candidate that starts with this link, or 0.
};

struct alignas(16) Doublet {
  std::int32_t inner_node;
  std::int32_t next;  ///< Another doublet that ends on the same node, or `none`. An unused place has `none` too.
  std::int32_t is_killed = 0;
  std::int32_t most_hits = 0;  ///< The length of the longest candidate that uses this doublet.
};

struct Automaton {
  static constexpr std::int32_t several = -1;

  LinkedNodes graph;
  DeviceSetup setup;
  Budget budget;
  DeviceView<LinkState> states;
  DeviceView<Doublet> doublets;
  DeviceView<std::int32_t> later_twins;  ///< By doublet: 0, or 1 + the place of its only later twin, or `several`.
  DeviceView<std::int32_t> list_heads;   ///< By node: 1 + the place of a doublet that ends on it, initially 0.

  KOKKOS_FUNCTION void name_doublets(int index) const {
    const Link link = load_wide(graph.links(index));
    IndexRange before = links_through(link.inner);
    IndexRange own = links_through(link.middle);
    if (!budget.pay_tests(link.event, before.size() + own.size())) {
      before = {index, index};
      own = {index, index + 1};
    }
    const int continued = first_with<&Link::outer>(before, link.middle);
    const LinkState state{continued != none ? 2 * continued : 2 * first_with<&Link::inner>(own, link.inner) + 1,
                          2 * first_with<&Link::outer>(own, link.outer), none, 0};
    store_wide(states(index), state);
    enlist(2 * index, state.outer, link.middle, link.outer);
    enlist(2 * index + 1, state.inner, link.inner, link.middle);
  }

  /// Twins are doublets that end on one node and come from the same direction. They arise where overlapping modules
  /// give a particle two hits in a layer. They are rare, so this Walk only finds them, and tells the earlier one.
  struct TwinSearch;

  /// Of two twins, the longer is killed. As in CMSSW, a doublet is compared with its later twins until one kills it.
  KOKKOS_FUNCTION void run_fishbone(int place) const {
    if (budget.is_exceeded(graph.links(place / 2).event)) return;
    const Ray own = ray_of(place, end_of(place));
    const auto is_twin = [&](const Ray& ray) {
      return is_parallel(own, ray) && graph.nodes.hit(ray.start).module != graph.nodes.hit(own.start).module;
    };
    if (const int only = later_twins(place); only != several) {
      const Ray ray = ray_of(only - 1, own.end);
      if (is_twin(ray)) store_relaxed(doublets(ray.length2 < own.length2 ? place : only - 1).is_killed, 1);
      return;
    }
    const auto for_each_later_twin = [&](auto visit) {
      for (int other = list_heads(own.end) - 1; other != none; other = doublets(other).next) {
        const Ray ray = ray_of(other, own.end);
        if (is_twin(ray) && order_of(ray) > order_of(own)) visit(other, order_of(ray), ray.length2 < own.length2);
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

  /// Measures the candidate that is a link alone. Returns true instead if the link starts longer paths.
  [[nodiscard]] KOKKOS_FUNCTION bool measure_alone(int index) const {
    const Link link = load_wide(graph.links(index));
    LinkState state = load_wide(states(index));
    const int pair = setup->pair_index[graph.nodes.hit(link.inner).layer][graph.nodes.hit(link.middle).layer];
    const bool may_start = both(setup->config.doublets.starts_chain[pair] != 0,
                                (doublets(state.inner).is_killed | doublets(state.outer).is_killed) == 0);
    const IndexRange next = links_through(link.outer);
    if (budget.is_exceeded(link.event) || !budget.pay_tests(link.event, may_start ? next.size() : 0)) return false;
    if (!on_gpu || may_start) state.first_next = first_with<&Link::inner>(next, link.middle);
    const int most = both(may_start, state.first_next == none) ? 3 : 0;
    budget.atomics.raise_to(doublets(state.inner).most_hits, most);
    budget.atomics.raise_to(doublets(state.outer).most_hits, most);
    states(index).first_next = state.first_next;
    states(index).most_hits = most < setup->config.quality.min_hits ? 0 : most;
    return both(may_start, state.first_next != none);
  }

  KOKKOS_FUNCTION void measure_paths(int index) const {
    int most = 0;
    for_each_path<true>(index, [&](const Path& path) {
      most = lanes::max(most, path.hits());
      for_each_doublet(path, [&](int place) { budget.atomics.raise_to(doublets(place).most_hits, path.hits()); });
    });
    states(index).most_hits = most < setup->config.quality.min_hits ? 0 : most;
  }

  /// Whether the link alone is a candidate that shares no doublet with a longer one.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_candidate(const LinkState& state) const {
    return both(state.most_hits == 3, both(doublets(state.inner).most_hits == 3, doublets(state.outer).most_hits == 3));
  }

  /// Visits the longer candidates that start with a link and share no doublet with a yet longer one.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_long_candidate(int index, Visit visit) const {
    if (doublets(states(index).outer).most_hits > states(index).most_hits) return;
    for_each_path<false>(index, [&](const Path& path) {
      bool is_longest = true;
      for_each_doublet(path, [&](int place) { is_longest &= doublets(place).most_hits == path.hits(); });
      if (is_longest) visit(path);
    });
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Candidate candidate_of(const Path& path) const {
    const int second = path.second == none ? path.first : path.second;
    const int third = path.third == none ? second : path.third;
    const Link link = load_wide(graph.links(path.first));
    return {{link.inner, link.middle, link.outer, graph.links(second).outer, graph.links(third).outer},
            {states(path.first).inner, states(path.first).outer, states(second).outer, states(third).outer},
            path.hits(),
            link.event};
  }

 private:
  /// A doublet, seen from the node that it ends on.
  struct Ray {
    int start;
    int end;
    Vec2<float> xy;
    float z;
    float length2;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int end_of(int place) const {
    static_assert(offsetof(Link, outer) == offsetof(Link, middle) + sizeof(std::int32_t));
    return reinterpret_cast<const std::int32_t*>(&graph.links(place >> 1))[2 - (place & 1)];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Ray ray_of(int place, int end) const {
    const int start = doublets(place).inner_node;
    const std::array<float, 4> from = graph.nodes.places<float>(&start);
    const std::array<float, 4> to = graph.nodes.places<float>(&end);
    const Vec2<float> xy{from[0] - to[0], from[1] - to[1]};
    const float z = from[2] - to[2];
    return {start, end, xy, z, xy.norm2() + z * z};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_parallel(const Ray& a, const Ray& b) const {
    return square(a.xy.dot(b.xy) + a.z * b.z) >= setup->config.links.fishbone_cos2 * a.length2 * b.length2;
  }

  /// Says which of two twins is the earlier: they are ordered by pair of layers, then by inner hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t order_of(const Ray& ray) const {
    const NodeHit<float>& start = graph.nodes.hit(ray.start);
    return std::uint64_t{setup->pair_index[start.layer][graph.nodes.hit(ray.end).layer]} << 32U | start.row;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_doublet(const Path& path, Visit visit) const {
    visit(states(path.first).inner);
    visit(states(path.first).outer);
    if (path.second != none) visit(states(path.second).outer);
    if (path.third != none) visit(states(path.third).outer);
  }

  [[nodiscard]] KOKKOS_FUNCTION IndexRange links_through(int node) const {
    return {static_cast<int>(graph.first_link(node)), static_cast<int>(graph.first_link(node + 1))};
  }

  /// The first of these links whose `End` is the node, or `none`. A CPU compares eight links without a branch.
  template <std::int32_t Link::*End>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first_with(IndexRange links, int node) const {
    if constexpr (on_gpu || lanes::width < 4) {
      int found = none;
      for (int i = links.end - 1; i >= links.begin; --i) found = graph.links(i).*End == node ? i : found;
      return found;
    } else {
      constexpr std::uint32_t ends = End == &Link::inner ? 0x11111111 : 0x44444444;
      for (;; links.begin += Link::padding) {
        std::uint32_t equal = 0;
        for (int i = 0; i < Link::padding; i += std::max(lanes::width / 4, 1))
          equal |= lanes::bits(lanes::load(graph.links.data() + links.begin + i) == node) << 4 * i;
        const int skipped = std::countr_zero(equal & ends) / 4;
        if (links.size() <= Link::padding || skipped < Link::padding) [[likely]]
          return (links.begin + skipped) | -static_cast<int>(skipped >= links.size());
      }
    }
  }

  /// Fills a place. It joins the list of its outer node if it is the place `named` for its doublet.
  KOKKOS_FORCEINLINE_FUNCTION void enlist(int place, int named, int inner, int outer) const {
    store_wide(doublets(place), {inner, budget.atomics.exchange(list_heads(outer), place + 1, place == named) - 1});
    later_twins(place) = 0;
  }

  /// Visits the links in `next` that continue link `index` with a doublet that is not killed. Returns false if there is
  /// none.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION bool for_each_next(int index, IndexRange next, Visit visit) const {
    const int middle = graph.links(index).middle;
    bool found = false;
    for (int i = next.begin; i < next.end; ++i) {
      if (graph.links(i).inner != middle || doublets(states(i).outer).is_killed != 0) continue;
      found = true;
      visit(i);
    }
    return found;
  }

  /// Visits each path that starts with link `first`, and either cannot be continued or has five hits. Some link must
  /// continue the first. measure_alone has paid for the first step.
  template <bool Pay, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_path(int first, Visit visit) const {
    const auto go_on = [&](int second) {
      const auto finish = [&](int third) { visit(Path{first, second, third}); };
      const IndexRange next = links_through(graph.links(second).outer);
      const bool is_paid = !Pay || budget.pay_tests(graph.links(second).event, next.size());
      if (!is_paid || !for_each_next(second, next, finish)) finish(none);
    };
    if (!for_each_next(first, {states(first).first_next, links_through(graph.links(first).outer).end}, go_on))
      visit(Path{first});
  }
};

struct Automaton::TwinSearch {
  Automaton automaton;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first(int place) const { return automaton.doublets(place).next; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int step(int place, int other) const {
    const Ray own = automaton.ray_of(place, automaton.end_of(place));
    const Ray ray = automaton.ray_of(other, own.end);
    if (!both(!automaton.is_parallel(own, ray), !automaton.is_parallel(ray, own))) [[unlikely]] {
      const int earlier = automaton.order_of(own) < automaton.order_of(ray) ? place : other;
      std::int32_t& twins = automaton.later_twins(earlier);
      if (automaton.budget.atomics.exchange(twins, place + other - earlier + 1) != 0) store_relaxed(twins, several);
    }
    return first(other);
  }

  KOKKOS_FORCEINLINE_FUNCTION void pay(int place, std::uint64_t steps) const {
    static_cast<void>(automaton.budget.pay_tests(automaton.graph.links(place / 2).event, 2 * steps));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool may_go_on(int place) const {
    return !automaton.budget.is_exceeded(automaton.graph.links(place / 2).event);
  }
};

}  // namespace fedreco::tracking
