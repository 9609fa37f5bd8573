#pragma once

// The team schedule's search for links. A warp takes a run of middle nodes, one node after the other. For each node:
//   1. the lanes test the nodes in its windows, and list its partners (the other hits of its doublets);
//   2. the lanes test each pair of an inner and an outer partner, and queue the triples that are straight in r and z;
//   3. when the queue has a triple for every lane, the lanes test the circles.
// So no doublet is stored, and the links are found in their final order.

#include "core/atomics.hpp"
#include "core/warp.hpp"
#include "tracking/launch.hpp"
#include "tracking/links.hpp"

namespace fedreco::tracking {

/// What the warps of a block share.
struct WarpSearch {
  static constexpr int run_length = 32;

  Nodes nodes;
  DeviceView<const PolarHit<float>> hits;  ///< By node. They are aligned, so each takes one load.
  DeviceSetup setup;
  Budget budget;
  int most_listed;  ///< The most partners in a list. A Tuning may set it below what scratch memory holds.

  [[nodiscard]] KOKKOS_FUNCTION IndexRange run(int index) const {
    return {index * run_length, std::min((index + 1) * run_length, static_cast<int>(hits.size()))};
  }
};

struct SearchScratch {
  /// The number of middle nodes whose windows are found together, with a lane per node and pair of layers.
  static constexpr int tile = 8;
  static constexpr int most_inners = 192;
  static constexpr int most_outers = 96;
  static constexpr int pairs = std::tuple_size_v<decltype(PairList::pairs)>;

  /// The second range is empty unless the window crosses +-pi.
  struct alignas(16) Window {
    IndexRange first;
    IndexRange second;
  };

  /// Positions are relative to the middle node.
  template <int Room>
  struct Partners {
    struct alignas(8) Position {
      float r;
      float z;
    };
    static constexpr int room = Room;
    std::array<Position, Room> positions;
    std::array<std::int32_t, Room> nodes;
  };

  // The first index of `cuts` and `windows` is 0 for inward and 1 for outward.
  std::array<std::array<PairCuts, pairs>, 2> cuts;
  std::array<std::array<Window, std::size_t{tile} * pairs>, 2> windows;
  Partners<most_inners> inners;
  Partners<most_outers> outers;
  std::array<Link, std::size_t{2} * Warp::width> queue;
};

/// One warp's search. The first search adds to the budget and to the counts. A search that `Repeats` only stores links.
template <bool Repeats>
class RunSearch {
 public:
  /// It stores as many links as fit. `counts` is by middle node.
  KOKKOS_FORCEINLINE_FUNCTION RunSearch(const WarpSearch& search, SearchScratch& scratch, std::span<Link> links,
                                        const DeviceView<std::int32_t>& counts)
      : search_(search), scratch_(scratch), links_(links), counts_(counts) {}

  /// Returns the number of links found, including those of events that went over a work limit.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t run(IndexRange all) {
    const Nodes& nodes = search_.nodes;
    event_ = first_not_before(0, static_cast<int>(search_.budget.spent.size()),
                              [&](int event) { return nodes.of_event(event).end <= all.begin; });
    while (all.size() > 0) {
      while (nodes.of_event(event_).end <= all.begin) ++event_;
      const int layer = nodes.hit(all.begin).layer;
      const int end = Kokkos::min(all.end, nodes.of_layer(event_, layer).end);
      // Other warps add to the budget at the same time, so the lanes vote to reach the same decision.
      if (search_.setup->layers[layer].has_links() && Warp::ballot(search_.budget.is_exceeded(event_)) == 0)
        search_layer(search_.setup->layers[layer], {all.begin, end});
      all.begin = end;
    }
    return found_;
  }

 private:
  using Window = SearchScratch::Window;
  static constexpr int pairs = SearchScratch::pairs;
  static constexpr int most_inners = SearchScratch::most_inners;
  static constexpr int most_outers = SearchScratch::most_outers;

  KOKKOS_FORCEINLINE_FUNCTION void search_layer(const MiddleLayer& layer, IndexRange middles) {
    // An atomic per middle node would be slow, so a warp collects up to this many tests before it pays.
    constexpr std::uint64_t most_owed = 1U << 16U;
    pair_counts_ = {layer.inward.size, layer.outward.size};
    max_kink2_ = layer.max_kink2;
    for (int k = Warp::lane(); k < 2 * pairs; k += Warp::width)
      store_wide(scratch_.cuts[k / pairs][k % pairs],
                 load_wide((k < pairs ? layer.inward : layer.outward).pairs[k % pairs]));
    Warp::sync();
    const std::int64_t found_before = found_;
    std::uint64_t owed = 0;
    for (middle_ = middles.begin, in_tile_ = 0; middle_ < middles.end;
         ++middle_, in_tile_ = (in_tile_ + 1) % SearchScratch::tile) {
      if (in_tile_ == 0) find_windows(middles.end);
      middle_hit_ = load_wide(search_.hits(middle_));
      const int outers = list<true>(scratch_.outers);
      if (outers == 0) continue;
      const int inners = list<false>(scratch_.inners);
      if (inners == 0) continue;
      owed += count_triples(inners, outers);
      if (owed > most_owed && !pay(owed)) break;
      const bool inners_fit = inners <= Kokkos::min(+most_inners, search_.most_listed);
      if (inners_fit && outers <= Kokkos::min(+most_outers, search_.most_listed)) {
        match_lists(inners, outers);
      } else {
        match_crowded(inners_fit ? inners : 0);
      }
    }
    if (queued_ > 0) test_circles(queued_);
    pay(owed);
    if (!Repeats && Warp::lane() == 0) search_.budget.add_records(event_, found_ - found_before);
  }

  /// Returns false if the payment leaves the event over `max_tests`.
  KOKKOS_FORCEINLINE_FUNCTION bool pay(std::uint64_t& owed) const {
    const bool is_refused = !Repeats && Warp::lane() == 0 && !search_.budget.pay_tests(event_, owed);
    owed = 0;
    return Warp::ballot(is_refused) == 0;
  }

  /// Finds the windows of the tile that starts at the current middle node.
  KOKKOS_FORCEINLINE_FUNCTION void find_windows(int end) const {
    Warp::sync();
    for (int k = Warp::lane(); k < SearchScratch::tile * pairs; k += Warp::width) {
      const PolarHit<float> hit = load_wide(search_.hits(Kokkos::min(middle_ + k / pairs, end - 1)));
      for (int side = 0; side < 2; ++side) {
        const PairCuts& cuts = scratch_.cuts[side][k % pairs];
        Window window{};
        if (k % pairs < pair_counts_[side] && (side == 0 || may_be_inner(cuts, hit))) {
          const int layer = side == 0 ? cuts.layers.inner : cuts.layers.outer;
          const int turns = Nodes::least_turns(hit.phi, cuts.max_dphi);
          window.first = search_.nodes.within(event_, layer, hit.phi, cuts.max_dphi, turns);
          if (turns < Nodes::most_turns(hit.phi, cuts.max_dphi))
            window.second = search_.nodes.within(event_, layer, hit.phi, cuts.max_dphi, turns + 1);
        }
        store_wide(scratch_.windows[side][k], window);
      }
    }
    Warp::sync();
  }

  /// Calls `visit(is_partner, node, hit)` in all lanes, for the nodes of the middle node's windows in rising order.
  template <bool Outward, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_windows(Visit visit) const {
    constexpr int side = Outward ? 1 : 0;
    FEDRECO_ROLLED
    for (int pair = 0; pair < pair_counts_[side]; ++pair) {
      Window window = load_wide(scratch_.windows[side][in_tile_ * pairs + pair]);
      if (window.first.size() + window.second.size() == 0) continue;
      const PairCuts cuts = load_wide(scratch_.cuts[side][pair]);
      PolarHit<float> centre = middle_hit_;
      centre.phi += static_cast<float>(Nodes::least_turns(middle_hit_.phi, cuts.max_dphi) * Nodes::turn);
      do {
        FEDRECO_ROLLED
        for (int first = window.first.begin; first < window.first.end; first += Warp::width) {
          const int node = first + Warp::lane();
          const PolarHit<float> hit = load_wide(search_.hits(Kokkos::min(node, window.first.end - 1)));
          const bool fits = Outward ? fit_together(cuts, centre, hit)
                                    : both(may_be_inner(cuts, hit), fit_together(cuts, hit, centre));
          visit(both(fits, node < window.first.end), node, hit);
        }
        window = {window.second, {}};
        centre.phi += float{Nodes::turn};
      } while (window.first.size() > 0);
    }
  }

  /// Lists as many partners as fit, and returns the number of all partners.
  template <bool Outward, class Partners>
  KOKKOS_FORCEINLINE_FUNCTION int list(Partners& partners) const {
    int count = 0;
    for_windows<Outward>([&](bool is_partner, int node, const PolarHit<float>& other) {
      const Warp::Mask chosen = Warp::ballot(is_partner);
      const int place = count + Warp::rank_in(chosen);
      if (both(is_partner, place < Partners::room)) {
        store_wide<8>(partners.positions[place], {other.r - middle_hit_.r, other.z - middle_hit_.z});
        partners.nodes[place] = node;
      }
      count += Warp::count(chosen);
    });
    Warp::sync();
    return count;
  }

  KOKKOS_FORCEINLINE_FUNCTION void match_lists(unsigned inners, unsigned outers) {
    // Multiplying by `inverse` and shifting divides by `inners`. This is exact for every pair that the lists can hold.
    static_assert(most_inners * most_inners * most_outers < 1 << 23);
    const unsigned inverse = ((1U << 23U) + inners - 1) / inners;
    const unsigned count = inners * outers;
    FEDRECO_ROLLED
    for (unsigned first = 0; first < count; first += Warp::width) {
      const unsigned k = first + Warp::lane();
      const unsigned outer = Kokkos::min(k, count - 1) * inverse >> 23U;
      const unsigned inner = Kokkos::min(k, count - 1) - outer * inners;
      const auto from = load_wide<8>(scratch_.inners.positions[inner]);
      const auto to = load_wide<8>(scratch_.outers.positions[outer]);
      enqueue(both(is_straight(from.r, from.z, to.r, to.z, max_kink2_), k < count), [&] {
        return Link{scratch_.inners.nodes[inner], middle_, scratch_.outers.nodes[outer], event_};
      });
    }
    Warp::sync();
  }

  /// For a middle node with more partners than the lists hold, as in a jet. It finds the outer partners again. Each of
  /// them meets the listed inner partners or, if `listed_inners` is 0, the nodes of the inner windows.
  KOKKOS_FORCEINLINE_FUNCTION void match_crowded(int listed_inners) {
    for_windows<true>([&](bool is_outer, int node, const PolarHit<float>& to) {
      for (Warp::Mask left = Warp::ballot(is_outer); left != 0; left &= left - 1) {
        const int lane = Warp::first_in(left);
        const int outer = Warp::from_lane(lane, node);
        const float r = Warp::from_lane(lane, to.r) - middle_hit_.r;
        const float z = Warp::from_lane(lane, to.z) - middle_hit_.z;
        const auto match = [&](bool is_inner, int inner, float inner_r, float inner_z) {
          enqueue(is_inner && is_straight(inner_r, inner_z, r, z, max_kink2_), [&] {
            return Link{inner, middle_, outer, event_};
          });
        };
        FEDRECO_ROLLED
        for (int first = 0; first < listed_inners; first += Warp::width) {
          const int k = Kokkos::min(first + Warp::lane(), listed_inners - 1);
          const auto from = load_wide<8>(scratch_.inners.positions[k]);
          match(first + Warp::lane() < listed_inners, scratch_.inners.nodes[k], from.r, from.z);
        }
        if (listed_inners > 0) continue;
        for_windows<false>([&](bool is_inner, int inner, const PolarHit<float>& from) {
          match(is_inner, inner, from.r - middle_hit_.r, from.z - middle_hit_.z);
        });
      }
    });
    Warp::sync();
  }

  template <class MakeLink>
  KOKKOS_FORCEINLINE_FUNCTION void enqueue(bool is_wanted, MakeLink make_link) {
    const Warp::Mask chosen = Warp::ballot(is_wanted);
    if (chosen == 0) return;
    if (is_wanted) store_wide(scratch_.queue[queued_ + Warp::rank_in(chosen)], make_link());
    queued_ += Warp::count(chosen);
    if (queued_ >= Warp::width) test_circles(Warp::width);
  }

  /// Takes `count` triples from the front of the queue, and stores those that are links.
  KOKKOS_FORCEINLINE_FUNCTION void test_circles(int count) {
    Warp::sync();
    const Link link = load_wide(scratch_.queue[Kokkos::min(Warp::lane(), count - 1)]);
    const bool passes =
        Warp::lane() < count &&
        search_.nodes.point_at_beam<float>(&link.inner, &link.middle, &link.outer, search_.setup->config.links);
    const Warp::Mask chosen = Warp::ballot(passes);
    const auto place = static_cast<std::size_t>(found_) + Warp::rank_in(chosen);
    if (passes && place < links_.size()) store_wide(links_[place], link);
    if (passes && !Repeats) atomic::increment(counts_(link.middle));
    found_ += Warp::count(chosen);
    queued_ -= count;
    Warp::sync();
    if (Warp::lane() < queued_)
      store_wide(scratch_.queue[Warp::lane()], load_wide(scratch_.queue[count + Warp::lane()]));
    Warp::sync();
  }

  const WarpSearch& search_;
  SearchScratch& scratch_;
  std::span<Link> links_;
  const DeviceView<std::int32_t>& counts_;
  std::int64_t found_ = 0;
  int queued_ = 0;
  int event_ = 0;
  std::array<int, 2> pair_counts_{};
  float max_kink2_ = 0;
  int middle_ = 0;
  int in_tile_ = 0;
  PolarHit<float> middle_hit_{};
};

}  // namespace fedreco::tracking
