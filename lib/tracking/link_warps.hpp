#pragma once

// The team schedule's search for links. A warp takes a run of middle nodes, one after the other. Its lanes share the
// windows of each to list its partners, then share the pairs of those, and queue the straight triples until there are
// enough to share the circles. So it keeps no doublet, and finds the links in their final order.

#include "core/atomics.hpp"
#include "core/warp.hpp"
#include "tracking/launch.hpp"
#include "tracking/links.hpp"

namespace fedreco::tracking {

/// What the warps of a block share.
struct WarpSearch {
  static constexpr int run_length = 32;

  Nodes nodes;
  std::span<const Spot<float>> spots;  ///< By node, and aligned: one load each.
  const Setup* setup;
  Budget budget;
  int most_listed;  ///< A tuning may lower it below what scratch memory holds.

  [[nodiscard]] constexpr Stretch run(int index) const {
    return {index * run_length, std::min((index + 1) * run_length, static_cast<int>(spots.size()))};
  }
};

struct SearchScratch {
  /// The middle nodes whose windows are worked out at once, a lane for each pair of layers.
  static constexpr int tile = 8;
  static constexpr int most_inners = 192;
  static constexpr int most_outers = 96;
  static constexpr int pairs = std::tuple_size_v<decltype(PairList::pairs)>;

  /// The second stretch is empty unless the window crosses the wrap.
  struct alignas(16) Window {
    Stretch first;
    Stretch second;
  };

  /// Places are relative to the middle node.
  template <int Room>
  struct Partners {
    struct alignas(8) Place {
      float r;
      float z;
    };
    static constexpr int room = Room;
    std::array<Place, Room> places;
    std::array<std::int32_t, Room> nodes;
  };

  std::array<std::array<PairCuts, pairs>, 2> cuts;  ///< Inward, then outward, as is the next.
  std::array<std::array<Window, std::size_t{tile} * pairs>, 2> windows;
  Partners<most_inners> inners;
  Partners<most_outers> outers;
  std::array<Link, std::size_t{2} * Warp::width> queue;
};

/// One warp's search. The first one pays and counts; one that `Repeats` it only stores.
template <bool Repeats>
class RunSearch {
 public:
  /// It stores as many links as fit. `counts` is by middle node.
  KOKKOS_FORCEINLINE_FUNCTION RunSearch(const WarpSearch& search, SearchScratch& scratch, std::span<Link> links,
                                        std::span<std::int32_t> counts)
      : search_(search), scratch_(scratch), links_(links), counts_(counts) {}

  /// Returns the number of links, with those of events that it takes over their budget.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t run(Stretch all) {
    const Nodes& nodes = search_.nodes;
    event_ = first_not_before(0, static_cast<int>(search_.budget.spent.size()),
                              [&](int event) { return nodes.of_event(event).end <= all.begin; });
    while (all.size() > 0) {
      while (nodes.of_event(event_).end <= all.begin) ++event_;
      const int layer = nodes.layer[all.begin];
      const int end = Kokkos::min(all.end, nodes.of_layer(event_, layer).end);
      // Other warps spend meanwhile, so the lanes must agree on what they saw.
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

  struct Tally {
    int tests;
    int partners;
  };

  KOKKOS_FORCEINLINE_FUNCTION void search_layer(const MiddleLayer& layer, Stretch middles) {
    // An atomic for each middle node would be dear, and a warp may overspend by so little.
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
      spot_ = load_wide(search_.spots[middle_]);
      const Tally outers = list<true>(scratch_.outers);
      owed += outers.tests;
      if (outers.partners == 0) continue;
      const Tally inners = list<false>(scratch_.inners);
      owed += Cost::tests_inward(inners.tests, inners.partners, outers.partners);
      if (owed > most_owed && !pay(owed)) break;
      if (inners.partners == 0) continue;
      if (outers.partners <= Kokkos::min(+most_outers, search_.most_listed) &&
          inners.partners <= Kokkos::min(+most_inners, search_.most_listed)) {
        match_lists(inners.partners, outers.partners);
      } else {
        match_crowded();
      }
    }
    if (queued_ > 0) test_circles(queued_);
    pay(owed);
    if (!Repeats && Warp::lane() == 0) search_.budget.add_records(event_, found_ - found_before);
  }

  /// False if the event is now over its budget.
  KOKKOS_FORCEINLINE_FUNCTION bool pay(std::uint64_t& owed) const {
    const bool is_refused = !Repeats && Warp::lane() == 0 && !search_.budget.pay_tests(event_, owed);
    owed = 0;
    return Warp::ballot(is_refused) == 0;
  }

  /// For the tile that starts at the present middle node.
  KOKKOS_FORCEINLINE_FUNCTION void find_windows(int end) const {
    Warp::sync();
    for (int k = Warp::lane(); k < SearchScratch::tile * pairs; k += Warp::width) {
      const Spot<float> spot = load_wide(search_.spots[Kokkos::min(middle_ + k / pairs, end - 1)]);
      for (int side = 0; side < 2; ++side) {
        const PairCuts& cuts = scratch_.cuts[side][k % pairs];
        Window window{};
        if (k % pairs < pair_counts_[side] && (side == 0 || may_be_inner(cuts, spot))) {
          const int layer = side == 0 ? cuts.layers.inner : cuts.layers.outer;
          const int turns = Nodes::least_turns(spot.phi, cuts.max_dphi);
          window.first = search_.nodes.within(event_, layer, spot.phi, cuts.max_dphi, turns);
          if (turns < Nodes::most_turns(spot.phi, cuts.max_dphi))
            window.second = search_.nodes.within(event_, layer, spot.phi, cuts.max_dphi, turns + 1);
        }
        store_wide(scratch_.windows[side][k], window);
      }
    }
    Warp::sync();
  }

  /// Calls `visit(is_partner, node, spot)` in all lanes, for the nodes of the middle node's windows in rising order.
  /// Returns their number.
  template <bool Outward, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION int for_windows(Visit visit) const {
    constexpr int side = Outward ? 1 : 0;
    int tests = 0;
    FEDRECO_ROLLED
    for (int pair = 0; pair < pair_counts_[side]; ++pair) {
      Window window = load_wide(scratch_.windows[side][in_tile_ * pairs + pair]);
      const int size = window.first.size() + window.second.size();
      if (size == 0) continue;
      tests += size;
      const PairCuts cuts = load_wide(scratch_.cuts[side][pair]);
      Spot<float> centre = spot_;
      centre.phi += static_cast<float>(Nodes::least_turns(spot_.phi, cuts.max_dphi) * Nodes::turn);
      do {
        FEDRECO_ROLLED
        for (int first = window.first.begin; first < window.first.end; first += Warp::width) {
          const int node = first + Warp::lane();
          const Spot<float> spot = load_wide(search_.spots[Kokkos::min(node, window.first.end - 1)]);
          const bool fits = Outward ? fit_together(cuts, centre, spot)
                                    : both(may_be_inner(cuts, spot), fit_together(cuts, spot, centre));
          visit(both(fits, node < window.first.end), node, spot);
        }
        window = {window.second, {}};
        centre.phi += float{Nodes::turn};
      } while (window.first.size() > 0);
    }
    return tests;
  }

  /// Counts all partners, and lists as many as fit.
  template <bool Outward, class Partners>
  KOKKOS_FORCEINLINE_FUNCTION Tally list(Partners& partners) const {
    int count = 0;
    const int tests = for_windows<Outward>([&](bool is_partner, int node, const Spot<float>& other) {
      const Warp::Mask chosen = Warp::ballot(is_partner);
      const int place = count + Warp::rank_in(chosen);
      if (both(is_partner, place < Partners::room)) {
        store_wide<8>(partners.places[place], {other.r - spot_.r, other.z - spot_.z});
        partners.nodes[place] = node;
      }
      count += Warp::count(chosen);
    });
    Warp::sync();
    return {tests, count};
  }

  KOKKOS_FORCEINLINE_FUNCTION void match_lists(unsigned inners, unsigned outers) {
    // Dividing by way of this is exact for every pair that the lists hold.
    static_assert(most_inners * most_inners * most_outers < 1 << 23);
    const unsigned inverse = ((1U << 23U) + inners - 1) / inners;
    const unsigned count = inners * outers;
    FEDRECO_ROLLED
    for (unsigned first = 0; first < count; first += Warp::width) {
      const unsigned k = first + Warp::lane();
      const unsigned outer = Kokkos::min(k, count - 1) * inverse >> 23U;
      const unsigned inner = Kokkos::min(k, count - 1) - outer * inners;
      const auto from = load_wide<8>(scratch_.inners.places[inner]);
      const auto to = load_wide<8>(scratch_.outers.places[outer]);
      enqueue(both(is_straight(from.r, from.z, to.r, to.z, max_kink2_), k < count), [&] {
        return Link{scratch_.inners.nodes[inner], middle_, scratch_.outers.nodes[outer], event_};
      });
    }
    Warp::sync();
  }

  /// Where the lists are too short, as in a jet: through the inner windows again for each outer partner.
  KOKKOS_FORCEINLINE_FUNCTION void match_crowded() {
    for_windows<true>([&](bool is_outer, int node, const Spot<float>& to) {
      for (Warp::Mask left = Warp::ballot(is_outer); left != 0; left &= left - 1) {
        const int lane = Warp::first_in(left);
        const int outer = Warp::from_lane(lane, node);
        const float r = Warp::from_lane(lane, to.r) - spot_.r;
        const float z = Warp::from_lane(lane, to.z) - spot_.z;
        for_windows<false>([&](bool is_inner, int inner, const Spot<float>& from) {
          enqueue(is_inner && is_straight(from.r - spot_.r, from.z - spot_.z, r, z, max_kink2_), [&] {
            return Link{inner, middle_, outer, event_};
          });
        });
      }
    });
  }

  template <class MakeLink>
  KOKKOS_FORCEINLINE_FUNCTION void enqueue(bool is_wanted, MakeLink make_link) {
    const Warp::Mask chosen = Warp::ballot(is_wanted);
    if (chosen == 0) return;
    if (is_wanted) store_wide(scratch_.queue[queued_ + Warp::rank_in(chosen)], make_link());
    queued_ += Warp::count(chosen);
    if (queued_ >= Warp::width) test_circles(Warp::width);
  }

  /// Takes that many triples from the front of the queue.
  KOKKOS_FORCEINLINE_FUNCTION void test_circles(int count) {
    Warp::sync();
    const Link link = load_wide(scratch_.queue[Kokkos::min(Warp::lane(), count - 1)]);
    const bool passes =
        Warp::lane() < count &&
        search_.nodes.point_at_beam<float>(&link.inner, &link.middle, &link.outer, search_.setup->config.links);
    const Warp::Mask chosen = Warp::ballot(passes);
    const auto place = static_cast<std::size_t>(found_) + Warp::rank_in(chosen);
    if (passes && place < links_.size()) store_wide(links_[place], link);
    if (passes && !Repeats) atomic::increment(counts_[link.middle]);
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
  std::span<std::int32_t> counts_;
  std::int64_t found_ = 0;
  int queued_ = 0;
  int event_ = 0;
  std::array<int, 2> pair_counts_{};
  float max_kink2_ = 0;
  int middle_ = 0;
  int in_tile_ = 0;
  Spot<float> spot_{};
};

}  // namespace fedreco::tracking
