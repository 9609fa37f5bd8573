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
struct alignas(8) LinkDoublets {
  std::int32_t inner;
  std::int32_t outer;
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
  DeviceView<LinkDoublets> doublets_of;  ///< By link.
  DeviceView<Doublet> doublets;
  DeviceView<std::int32_t> later_twins;  ///< By doublet: 0, or 1 + the place of its only later twin, or `several`.
  DeviceView<std::int32_t> list_heads;   ///< By node: 1 + the place of a doublet that ends on it, initially 0.
  DeviceView<std::int32_t> most_hits;    ///< By link: the length of the longest candidate that starts with it, or 0.

  /// Returns true if the link may continue another, and so still needs name_inner_doublet.
  [[nodiscard]] KOKKOS_FUNCTION bool name_doublets(int index) const {
    const Link link = load_wide(graph.links(index));
    const int before = links_through(link.inner).size();
    const IndexRange own = links_through(link.middle);
    const bool is_paid = budget.pay_tests(link.event, before + own.size());
    const LinkDoublets firsts = first_sharing(is_paid ? own.begin : index, index, link);
    const LinkDoublets names{2 * firsts.inner + 1, 2 * firsts.outer};
    store_wide<8>(doublets_of(index), names);
    later_twins(2 * index) = later_twins(2 * index + 1) = 0;
    const bool may_continue = both(is_paid, before > 0);
    enlist(2 * index, firsts.outer == index, link.middle, link.outer);
    enlist(2 * index + 1, both(firsts.inner == index, !may_continue), link.inner, link.middle);
    return may_continue;
  }

  KOKKOS_FUNCTION void name_inner_doublet(int index) const {
    const Link link = load_wide(graph.links(index));
    const IndexRange before = links_through(link.inner);
    int name = doublets_of(index).inner;
    for (int i = before.end - 1; i >= before.begin; --i)
      name = choose(graph.links(i).outer == link.middle, 2 * i, name);
    doublets_of(index).inner = name;
    enlist(2 * index + 1, name == 2 * index + 1, link.inner, link.middle);
  }

  /// Twins are doublets that end on one node and come from the same direction. They arise where overlapping modules
  /// give a particle two hits in a layer. They are rare, so this Walk only finds them, and tells the earlier one.
  struct TwinSearch;

  /// Of two twins, the longer is killed. As in CMSSW, a doublet is compared with its later twins until one kills it.
  KOKKOS_FUNCTION void run_fishbone(int place) const {
    if (budget.is_exceeded(graph.links(place / 2).event)) return;
    const Ray own = ray_of(place, end_of(place));
    const auto is_twin = [&](const Ray& ray) {
      return is_parallel<float>(own, ray) && graph.nodes.hit(ray.start).module != graph.nodes.hit(own.start).module;
    };
    if (const int only = later_twins(place); only != several) {
      const Ray ray = ray_of(only - 1, own.end);
      if (is_twin(ray)) store_relaxed(doublets(choose(ray.length2 < own.length2, place, only - 1)).is_killed, 1);
      return;
    }
    const auto for_each_later_twin = [&](auto visit) {
      for (int other = list_heads(own.end) - 1; other != none; other = doublets(other).next) {
        const Ray ray = ray_of(other, own.end);
        const std::uint64_t order = order_of(ray.start, ray.end);
        if (is_twin(ray) && order > order_of(own.start, own.end)) visit(other, order, ray.length2 < own.length2);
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

  /// Measures the candidate that is a link alone. Returns true instead if another link may continue it.
  [[nodiscard]] KOKKOS_FUNCTION bool measure_alone(int index) const {
    const Link link = load_wide(graph.links(index));
    const LinkDoublets own = load_wide<8>(doublets_of(index));
    const int pair = setup->pair_index[graph.nodes.hit(link.inner).layer][graph.nodes.hit(link.middle).layer];
    const bool may_start = both(setup->config.doublets.starts_chain[pair] != 0,
                                (doublets(own.inner).is_killed | doublets(own.outer).is_killed) == 0);
    const bool is_last = links_through(link.outer).size() == 0;
    const int most = choose(both(may_start, is_last), 3, 0);
    budget.atomics.raise_to(doublets(own.inner).most_hits, most);
    budget.atomics.raise_to(doublets(own.outer).most_hits, most);
    most_hits(index) = setup->config.quality.min_hits > 3 ? 0 : most;
    return both(may_start, !is_last);
  }

  KOKKOS_FUNCTION void measure_paths(int index) const {
    if (budget.is_exceeded(graph.links(index).event)) return;
    int most = 0;
    for_each_path<true>(index, [&](const Path& path) {
      most = lanes::max(most, path.hits());
      for_each_doublet(path, [&](int place) { budget.atomics.raise_to(doublets(place).most_hits, path.hits()); });
    });
    most_hits(index) = most < setup->config.quality.min_hits ? 0 : most;
  }

  /// Whether the link alone is a candidate that shares no doublet with a longer one.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool is_candidate(int index) const {
    const LinkDoublets own = load_wide<8>(doublets_of(index));
    return ((most_hits(index) ^ 3) | (doublets(own.inner).most_hits ^ 3) | (doublets(own.outer).most_hits ^ 3)) == 0;
  }

  /// Visits the longer candidates that start with a link and share no doublet with a yet longer one.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_long_candidate(int index, Visit visit) const {
    if (doublets(doublets_of(index).outer).most_hits > most_hits(index)) return;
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
            {doublets_of(path.first).inner, doublets_of(path.first).outer, doublets_of(second).outer,
             doublets_of(third).outer},
            path.hits(),
            link.event};
  }

 private:
  /// The way from the node that a doublet ends on to its start.
  template <class Float>
  struct Direction {
    Vec2<Float> xy;
    Float z;
    Float length2;

    KOKKOS_FORCEINLINE_FUNCTION static Direction between(const std::array<Float, 4>& start,
                                                         const std::array<Float, 4>& end) {
      const Vec2<Float> xy{start[0] - end[0], start[1] - end[1]};
      const Float z = start[2] - end[2];
      return {xy, z, xy.norm2() + z * z};
    }
  };

  struct Ray : Direction<float> {
    int start;
    int end;
  };

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int end_of(int place) const {
    static_assert(offsetof(Link, outer) == offsetof(Link, middle) + sizeof(std::int32_t));
    return reinterpret_cast<const std::int32_t*>(&graph.links(place >> 1))[2 - (place & 1)];
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Ray ray_of(int place, int end) const {
    const int start = doublets(place).inner_node;
    return {Direction<float>::between(graph.nodes.places<float>(&start), graph.nodes.places<float>(&end)), start, end};
  }

  template <class Float>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION lanes::MaskOf<Float> is_parallel(const Direction<Float>& a,
                                                                             const Direction<Float>& b) const {
    return square(a.xy.dot(b.xy) + a.z * b.z) >= setup->config.links.fishbone_cos2 * a.length2 * b.length2;
  }

  /// Says which of two twins is the earlier: they are ordered by pair of layers, then by inner hit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION std::uint64_t order_of(int start, int end) const {
    const NodeHit<float>& hit = graph.nodes.hit(start);
    return std::uint64_t{setup->pair_index[hit.layer][graph.nodes.hit(end).layer]} << 32U | hit.row;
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

  /// The first links from `begin` on that have the inner and the outer node of link `index`. A CPU compares eight links
  /// without a branch.
  template <class Float = std::conditional_t<on_gpu, float, lanes::Floats>>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION LinkDoublets first_sharing(int begin, int index, Link link) const {
    LinkDoublets first{index, index};
    if constexpr (width_of<Float> >= 4) {
      if (index - begin < Link::padding) [[likely]] {
        const auto wanted = from_lanes<IntOf<Float>>([&](int lane) { return lane % 4 == 0 ? link.inner : link.outer; });
        std::uint32_t equal = 0;
        for (int i = 0; i < Link::padding; i += width_of<Float> / 4)
          equal |= lanes::bits(lanes::read<IntOf<Float>>(graph.links.data() + begin + i) == wanted) << 4 * i;
        return {begin + std::countr_zero(equal & 0x11111111) / 4, begin + std::countr_zero(equal & 0x44444444) / 4};
      }
    }
    for (int i = index - 1; i >= begin; --i) {
      const Link other = load_wide(graph.links(i));
      first = {other.inner == link.inner ? i : first.inner, other.outer == link.outer ? i : first.outer};
    }
    return first;
  }

  /// Fills a place. If it is the place of its doublet, it joins the list of its outer node.
  KOKKOS_FORCEINLINE_FUNCTION void enlist(int place, bool is_used, int inner, int outer) const {
    store_wide(doublets(place), {inner, budget.atomics.exchange(list_heads(outer), place + 1, is_used) - 1});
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

struct Automaton::TwinSearch {
  Automaton automaton;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int first(int place) const { return automaton.doublets(place).next; }

  template <class Float>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION IntOf<Float> step(const std::int32_t* places, const std::int32_t* others,
                                                              int count) const {
    using ByLane = std::array<std::int32_t, width_of<Float>>;
    const auto each = [](auto get) {
      return from_lanes<ByLane>(get, std::make_integer_sequence<int, width_of<Float>>());
    };
    const ByLane ends = each([&](int lane) { return automaton.end_of(places[lane]); });
    const ByLane starts = each([&](int lane) { return automaton.doublets(places[lane]).inner_node; });
    const ByLane other_starts = each([&](int lane) { return automaton.doublets(others[lane]).inner_node; });
    const Nodes& nodes = automaton.graph.nodes;
    const std::array<Float, 4> end = nodes.places<Float>(ends.data());
    const auto own = Direction<Float>::between(nodes.places<Float>(starts.data()), end);
    const auto other = Direction<Float>::between(nodes.places<Float>(other_starts.data()), end);
    for (unsigned twins = lanes::bits(automaton.is_parallel(own, other) || automaton.is_parallel(other, own));
         twins != 0; twins &= twins - 1) {
      const int lane = is_scalar<Float> ? 0 : Kokkos::Experimental::countr_zero_builtin(twins);
      if (lane >= count) break;
      const bool is_earlier =
          automaton.order_of(starts[lane], ends[lane]) < automaton.order_of(other_starts[lane], ends[lane]);
      tell(choose(is_earlier, places[lane], others[lane]), choose(is_earlier, others[lane], places[lane]));
    }
    return from_lanes<IntOf<Float>>([&](int lane) { return first(others[lane]); });
  }

  KOKKOS_FORCEINLINE_FUNCTION void tell(int earlier, int later) const {
    std::int32_t& twins = automaton.later_twins(earlier);
    if (automaton.budget.atomics.exchange(twins, later + 1) != 0) store_relaxed(twins, several);
  }

  KOKKOS_FORCEINLINE_FUNCTION void pay(int place, std::uint64_t steps) const {
    static_cast<void>(automaton.budget.pay_tests(automaton.graph.links(place / 2).event, 2 * steps));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool may_go_on(int place) const {
    return !automaton.budget.is_exceeded(automaton.graph.links(place / 2).event);
  }
};

}  // namespace fedreco::tracking
