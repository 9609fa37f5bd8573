// Few doublets ever get a link, so none is stored. Each middle hit lists its partners on both sides, a vector of a
// window at a time, and matches the two lists while they are in the cache.

#include "tracking/link_lanes.hpp"

namespace fedreco::tracking {
namespace {

using lanes::Floats;
using lanes::Ints;
using lanes::width;

static_assert(width <= Nodes::padding);

class EventSearch {
 public:
  EventSearch(const Nodes& nodes, const Setup& setup, int event, const PartnerLists& lists, std::span<Link> links)
      : nodes_(nodes), setup_(setup), event_(event), lists_(lists), links_(links) {}

  Cost run(std::span<std::int32_t> counts) {
    const Stretch all = nodes_.of_event(event_);
    const Cost limit = Cost::limit_for(setup_.config, all.end - all.begin);
    for (int layer = 0; layer < layer_count; ++layer) {
      const MiddleLayer& around = setup_.layers[layer];
      if (!around.has_links()) continue;
      const Stretch middles = nodes_.of_layer(event_, layer);
      for (int middle = middles.begin; middle < middles.end; ++middle) {
        const Spot<float> spot = nodes_.spot(middle);
        const int outers = list_outer_partners(around.outward, spot);
        const int inners = outers == 0 ? 0 : list_inner_partners(around.inward, spot);
        cost_.tests += static_cast<std::uint64_t>(inners) * outers;
        if (cost_.exceeds(limit)) return cost_;
        if (inners > 0) counts[middle] = match(middle, inners, outers, around.max_kink2);
      }
    }
    return cost_;
  }

 private:
  /// Calls `visit(centre, others, their_nodes, in_window)` for each vector of a window.
  template <class Visit>
  void scan_window(int layer, const Spot<float>& middle, int reach, Visit visit) {
    // In locals, since the compiler must fear that a store to a list changes a member.
    const float* r = nodes_.r.data();
    const float* z = nodes_.z.data();
    const float* phi = nodes_.phi.data();
    const float* size = nodes_.size.data();
    nodes_.for_window(event_, layer, middle, reach, [&](Stretch stretch, const Spot<float>& at) {
      cost_.tests += stretch.end - stretch.begin;
      const Spot<Floats> centre{splat<Floats>(at.r), splat<Floats>(at.z), splat<Floats>(at.phi),
                                splat<Floats>(at.size)};
      for (int i = stretch.begin; i < stretch.end; i += width) {
        using lanes::read;
        const Ints index = lanes::count_from(i);
        visit(centre, {read<Floats>(r + i), read<Floats>(z + i), read<Floats>(phi + i), read<Floats>(size + i)}, index,
              index < stretch.end);
      }
    });
  }

  int list_outer_partners(const PairList& pairs, const Spot<float>& middle) {
    std::int32_t* list = lists_.outer;
    int count = 0;
    for (const PairCuts cuts : pairs) {
      if (!may_be_inner(cuts, middle)) continue;
      scan_window(cuts.layers.outer, middle, cuts.max_dphi,
                  [&](const Spot<Floats>& centre, const Spot<Floats>& outer, Ints index, Ints in_window) {
                    count = lanes::append(list, count, index, lanes::bits(is_doublet(cuts, centre, outer) & in_window));
                  });
    }
    return count;
  }

  int list_inner_partners(const PairList& pairs, const Spot<float>& middle) {
    const PartnerLists lists = lists_;
    int count = 0;
    for (const PairCuts cuts : pairs) {
      scan_window(cuts.layers.inner, middle, cuts.max_dphi,
                  [&](const Spot<Floats>& centre, const Spot<Floats>& inner, Ints index, Ints in_window) {
                    const unsigned chosen = lanes::bits(is_doublet(cuts, inner, centre) & in_window);
                    lanes::append(lists.inner_r, count, Ints(inner.r - centre.r), chosen);
                    lanes::append(lists.inner_z, count, Ints(inner.z - centre.z), chosen);
                    count = lanes::append(lists.inner, count, index, chosen);
                  });
    }
    return count;
  }

  /// Returns the number of links.
  int match(int middle, int inners, int outers, float max_kink2) {
    const std::uint64_t before = cost_.records;
    for (int k = 0; k < outers; ++k) {
      const int outer = lists_.outer[k];
      const float outer_r = nodes_.r[outer] - nodes_.r[middle];
      const float outer_z = nodes_.z[outer] - nodes_.z[middle];
      for (int i = 0; i < inners; i += width) {
        const Ints straight = is_straight(lanes::read<Floats>(lists_.inner_r + i),
                                          lanes::read<Floats>(lists_.inner_z + i), outer_r, outer_z, max_kink2);
        for (unsigned left = lanes::bits(straight & (lanes::count_from(i) < inners)); left != 0; left &= left - 1) {
          const int inner = lists_.inner[i + std::countr_zero(left)];
          if (cost_.records < links_.size()) links_[cost_.records] = {inner, middle, outer, event_};
          cost_.records += nodes_.point_at_beam(inner, middle, outer, setup_.config.links) ? 1 : 0;
        }
      }
    }
    return static_cast<int>(cost_.records - before);
  }

  Nodes nodes_;
  const Setup& setup_;
  int event_;
  PartnerLists lists_;
  std::span<Link> links_;
  Cost cost_;
};

}  // namespace

Cost search_in_lanes(const Nodes& nodes, const Setup& setup, int event, const PartnerLists& lists,
                     std::span<Link> links, std::span<std::int32_t> counts) {
  return EventSearch(nodes, setup, event, lists, links).run(counts);
}

}  // namespace fedreco::tracking
