// Few doublets ever get a link, so none is stored. Each middle hit lists its partners on both sides, a vector of a
// window at a time, and matches the two lists while they are in the cache.
//
// The loops that test only note their masks, and short loops then pack the lanes. That keeps the tests
// from waiting for each other.

#include "tracking/link_lanes.hpp"

namespace fedreco::tracking {
namespace {

using lanes::Floats;
using lanes::Ints;
using lanes::read;
using lanes::width;

static_assert(width <= Nodes::padding);

/// Which of some inner partners line up with an outer one.
struct Match {
  static constexpr int most = 64;
  std::uint64_t straight;
  int outer;
  int first_inner;
};

class EventSearch {
 public:
  EventSearch(const Nodes& nodes, const Setup& setup, int event, const PartnerLists& lists, std::span<Link> links,
              std::span<std::int32_t> counts)
      : nodes_(nodes), setup_(setup), event_(event), lists_(lists), links_(links), counts_(counts) {}

  Cost run() {
    const Stretch all = nodes_.of_event(event_);
    const Cost limit = Cost::limit_for(setup_.config, all.end - all.begin);
    for (int layer = 0; layer < layer_count; ++layer) {
      const MiddleLayer& around = setup_.layers[layer];
      if (!around.has_links()) continue;
      const Stretch middles = nodes_.of_layer(event_, layer);
      for (int middle = middles.begin; middle < middles.end; ++middle) {
        const Spot<float> spot = nodes_.spot(middle);
        const int outers = list_outer_partners(around.outward, spot);
        const std::uint64_t before = cost_.tests;
        const int inners = outers == 0 ? 0 : list_inner_partners(around.inward, spot);
        // The team schedule goes through the inner windows again for each outer partner, and both must pay alike.
        if (inners > 0) cost_.tests += (cost_.tests - before) * outers;
        if (cost_.exceeds(limit)) return cost_;
        if (inners > 0) match(middle, inners, outers, around.max_kink2);
      }
    }
    test_circles(queued_);
    return cost_;
  }

 private:
  /// Notes the lanes for which `is_partner(centre, others)` holds in each vector of a window. Returns the new number
  /// of notes.
  template <class IsPartner>
  int scan_window(int layer, const Spot<float>& middle, int reach, int notes, IsPartner is_partner) {
    // In locals, since the compiler must fear that a store to a list changes a member.
    const float* r = nodes_.r.data();
    const float* z = nodes_.z.data();
    const float* phi = nodes_.phi.data();
    const float* size = nodes_.size.data();
    std::int32_t* noted = lists_.notes;
    nodes_.for_window(event_, layer, middle, reach, [&](Stretch stretch, const Spot<float>& at) {
      cost_.tests += stretch.end - stretch.begin;
      const Spot<Floats> centre{splat<Floats>(at.r), splat<Floats>(at.z), splat<Floats>(at.phi),
                                splat<Floats>(at.size)};
      if (stretch.begin == stretch.end) return;
      unsigned chosen = 0;
      for (int i = stretch.begin; i < stretch.end; i += width, notes += 2) {
        chosen = lanes::bits(is_partner(
            centre, {read<Floats>(r + i), read<Floats>(z + i), read<Floats>(phi + i), read<Floats>(size + i)}));
        noted[notes] = i;
        noted[notes + 1] = static_cast<std::int32_t>(chosen);
      }
      noted[notes - 1] =
          static_cast<std::int32_t>(chosen & lanes::all >> ((stretch.begin - stretch.end) & (width - 1)));
    });
    return notes;
  }

  int list_outer_partners(const PairList& pairs, const Spot<float>& middle) {
    int notes = 0;
    for (const PairCuts cuts : pairs) {
      if (!may_be_inner(cuts, middle)) continue;
      notes = scan_window(
          cuts.layers.outer, middle, cuts.max_dphi, notes,
          [&](const Spot<Floats>& centre, const Spot<Floats>& outer) { return is_doublet(cuts, centre, outer); });
    }
    const PartnerLists lists = lists_;
    int count = 0;
    for (int k = 0; k < notes; k += 2)
      count = lanes::append(lists.outer, count, lanes::count_from(lists.notes[k]), lists.notes[k + 1]);
    return count;
  }

  int list_inner_partners(const PairList& pairs, const Spot<float>& middle) {
    int notes = 0;
    for (const PairCuts cuts : pairs) {
      notes = scan_window(
          cuts.layers.inner, middle, cuts.max_dphi, notes,
          [&](const Spot<Floats>& centre, const Spot<Floats>& inner) { return is_doublet(cuts, inner, centre); });
    }
    const PartnerLists lists = lists_;
    const float* r = nodes_.r.data();
    const float* z = nodes_.z.data();
    int count = 0;
    for (int k = 0; k < notes; k += 2) {
      const int first = lists.notes[k];
      const auto chosen = static_cast<unsigned>(lists.notes[k + 1]);
      const Floats inner_r = read<Floats>(r + first) - middle.r;
      const Floats inner_z = read<Floats>(z + first) - middle.z;
      lanes::append(lists.inner_r, count, Ints(inner_r), chosen);
      lanes::append(lists.inner_z, count, Ints(inner_z), chosen);
      count = lanes::append(lists.inner, count, lanes::count_from(first), chosen);
    }
    return count;
  }

  /// Queues the triples that are straight in r and z.
  void match(int middle, int inners, int outers, float max_kink2) {
    const PartnerLists lists = lists_;
    const float* r = nodes_.r.data();
    const float* z = nodes_.z.data();
    const float middle_r = r[middle];
    const float middle_z = z[middle];
    // Not a number, and so never straight.
    lanes::store(lists.inner_r + inners, lanes::broadcast(-1));
    std::array<Match, 64> matches;
    std::size_t count = 0;
    for (int k = 0; k < outers; ++k) {
      const int outer = lists.outer[k];
      const float outer_r = r[outer] - middle_r;
      const float outer_z = z[outer] - middle_z;
      for (int first = 0; first < inners; first += Match::most) {
        std::uint64_t straight = 0;
        for (int i = first; i < std::min(inners, first + Match::most); i += width) {
          straight |=
              std::uint64_t{lanes::bits(is_straight(read<Floats>(lists.inner_r + i), read<Floats>(lists.inner_z + i),
                                                    outer_r, outer_z, max_kink2))}
              << (i - first);
        }
        matches[count++] = {straight, outer, first};
        if (count == matches.size()) enqueue(middle, std::span(matches).first(std::exchange(count, 0)));
      }
    }
    enqueue(middle, std::span(matches).first(count));
  }

  void enqueue(int middle, std::span<const Match> matches) {
    std::uint64_t useful = 0;
    for (std::size_t k = 0; k < matches.size(); ++k) useful |= std::uint64_t{matches[k].straight != 0} << k;
    const std::int32_t* inners = lists_.inner;
    int queued = queued_;
    for (; useful != 0; useful &= useful - 1) {
      const Match match = matches[std::countr_zero(useful)];
      for (std::uint64_t left = match.straight; left != 0; left &= left - 1) {
        queue_.inner[queued] = inners[match.first_inner + std::countr_zero(left)];
        queue_.middle[queued] = middle;
        queue_.outer[queued] = match.outer;
        if (++queued == Queue::full) test_circles(std::exchange(queued, 0));
      }
    }
    queued_ = queued;
  }

  [[gnu::noinline, gnu::flatten]] void test_circles(int queued) {
    // The last vector is filled up with a triple that can be read.
    for (auto* list : {&queue_.inner, &queue_.middle, &queue_.outer}) {
      lanes::store(&(*list)[queued], lanes::broadcast(list->front()));
    }
    for (int i = 0; i < queued; i += width) {
      const Ints passes =
          nodes_.point_at_beam<Floats>(&queue_.inner[i], &queue_.middle[i], &queue_.outer[i], setup_.config.links);
      for (unsigned left = lanes::bits(passes & (lanes::count_from(i) < queued)); left != 0; left &= left - 1) {
        const int k = i + std::countr_zero(left);
        if (cost_.records < links_.size())
          links_[cost_.records] = {queue_.inner[k], queue_.middle[k], queue_.outer[k], event_};
        ++cost_.records;
        ++counts_[queue_.middle[k]];
      }
    }
  }

  struct Queue {
    static constexpr int full = 256;
    using List = std::array<std::int32_t, full + 2 * width>;
    List inner;
    List middle;
    List outer;
  };

  Nodes nodes_;
  const Setup& setup_;
  int event_;
  PartnerLists lists_;
  std::span<Link> links_;
  std::span<std::int32_t> counts_;
  Cost cost_;
  Queue queue_{};
  int queued_ = 0;
};

}  // namespace

Cost search_in_lanes(const Nodes& nodes, const Setup& setup, int event, const PartnerLists& lists,
                     std::span<Link> links, std::span<std::int32_t> counts) {
  return EventSearch(nodes, setup, event, lists, links, counts).run();
}

}  // namespace fedreco::tracking
