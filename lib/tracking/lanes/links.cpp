// The lane schedule's search for links. Few doublets become part of a link, so doublets are not stored. For a few
// middle nodes at a time, the search lists the partners (the other hits of their doublets) on both sides, and matches
// the two lists while they are in the cache.
//
// A loop that applies cuts only notes the resulting masks, and a later loop packs the lanes that passed. So one test
// never has to wait for the result of the test before it.

#include "tracking/lanes/links.hpp"

#include <numeric>

#include "tracking/lanes/partners.hpp"

namespace fedreco::tracking {
namespace {

using lanes::Floats;
using lanes::Ints;
using lanes::read;
using lanes::width;

class EventSearch {
 public:
  EventSearch(const Nodes& nodes, const Setup& setup, int event, std::uint64_t tests_before, SearchMemory memory,
              std::span<Link> links, const DeviceView<std::int32_t>& counts)
      : nodes_(nodes),
        setup_(setup),
        event_(event),
        limit_(Cost::limit_for(setup.config, nodes.of_event(event).size())),
        shortlist_(memory),
        outers_(nodes, event, shortlist_, memory),
        inners_(nodes, event, shortlist_, memory),
        links_(links),
        counts_(counts),
        cost_{tests_before} {}

  Cost run() {
    for (int layer = 0; layer < layer_count; ++layer) {
      if (!setup_.layers[layer].has_links()) continue;
      shortlist_.fill(nodes_, event_, setup_.layers[layer].inward);
      IndexRange middles = nodes_.of_layer(event_, layer);
      while (middles.size() > 0 && !cost_.exceeds(limit_)) middles.begin += search_from(setup_.layers[layer], middles);
    }
    test_circles(queued_);
    return cost_;
  }

 private:
  /// Searches around the first few middle nodes, and returns how many it took.
  int search_from(const MiddleLayer& layer, IndexRange all) {
    ByMiddle<std::int32_t> middles;
    ByMiddle<IndexRange> outers;
    std::iota(middles.begin(), middles.end(), all.begin);
    const int taken = outers_.list(layer, std::span(middles).first(std::min<std::size_t>(all.size(), middles.size())));
    int left = 0;
    for (int i = 0; i < taken; ++i) {
      const IndexRange own = outers_.of(i);
      middles[left] = all.begin + i;
      outers[left] = own;
      left += own.size() > 0 ? 1 : 0;
    }
    for (int first = 0; first < left;) {
      const int count = inners_.list(layer, std::span(middles).subspan(first, left - first));
      for (int i = 0; i < count; ++i) cost_.tests += count_triples(inners_.of(i).size(), outers[first + i].size());
      if (cost_.exceeds(limit_)) break;
      for (int i = 0; i < count; ++i) match(middles[first + i], inners_.of(i), outers[first + i], layer.max_kink2);
      enqueue_matches();
      first += count;
    }
    return taken;
  }

  void match(int middle, IndexRange inners, IndexRange outers, float max_kink2) {
    if (std::int64_t{vectors_of(inners)} * outers.size() <= Matches::full) {
      note_matches(middle, inners, outers, max_kink2);
      return;
    }
    constexpr int slice = Matches::full * width;
    for (int outer = outers.begin; outer < outers.end; ++outer) {
      for (int inner = inners.begin; inner < inners.end; inner += slice)
        note_matches(middle, {inner, std::min(inner + slice, inners.end)}, {outer, outer + 1}, max_kink2);
    }
  }

  static int vectors_of(IndexRange indices) {
    return static_cast<int>(static_cast<unsigned>(indices.size() + width - 1) / width);
  }

  /// Notes which triples are straight in r and z, in the order of the outer and then the inner partner.
  [[gnu::always_inline]] void note_matches(int middle, IndexRange inners, IndexRange outers, float max_kink2) {
    const int vectors = vectors_of(inners);
    if (matched_ + vectors * outers.size() > Matches::full) enqueue_matches();
    const auto inner_lists = inners_.lists();
    const std::int32_t* outer_nodes = outers_.lists().node;
    const float* r = nodes_.r.data();
    const float* z = nodes_.z.data();
    const auto middle_r = splat<Floats>(r[middle]);
    const auto middle_z = splat<Floats>(z[middle]);
    std::ptrdiff_t first_note = matched_;
    matched_ += vectors * outers.size();
    for (int first = inners.begin; first < inners.end; first += width, ++first_note) {
      const Floats inner_r = read<Floats>(inner_lists.r + first) - middle_r;
      const Floats inner_z = read<Floats>(inner_lists.z + first) - middle_z;
      const unsigned listed = lanes::all >> std::max(first + width - inners.end, 0);
      std::ptrdiff_t note = first_note;
      for (std::ptrdiff_t k = outers.begin; k < outers.end; ++k, note += vectors) {
        const int outer = outer_nodes[k];
        matches_.straight[note] = static_cast<std::int32_t>(
            listed & lanes::bits(is_straight(inner_r, inner_z, r[outer] - middle_r, z[outer] - middle_z, max_kink2)));
        matches_.first_inner[note] = first;
        matches_.middle[note] = middle;
        matches_.outer[note] = outer;
      }
    }
  }

  [[gnu::noinline]] void enqueue_matches() {
    const int matched = std::exchange(matched_, 0);
    std::array<std::int32_t, Matches::full + width> useful;
    int count = 0;
    lanes::store(&matches_.straight[matched], Ints{});
    for (int i = 0; i < matched; i += width)
      count = lanes::append(useful.data(), count, lanes::count_from(i),
                            lanes::bits(lanes::load(&matches_.straight[i]) != 0));
    const std::int32_t* inners = inners_.lists().node;
    int queued = queued_;
    for (const int note : std::span(useful).first(count)) {
      for (auto left = static_cast<unsigned>(matches_.straight[note]); left != 0; left &= left - 1) {
        queue_.inner[queued] = inners[matches_.first_inner[note] + std::countr_zero(left)];
        queue_.middle[queued] = matches_.middle[note];
        queue_.outer[queued] = matches_.outer[note];
        if (++queued == Queue::full) test_circles(std::exchange(queued, 0));
      }
    }
    queued_ = queued;
  }

  FEDRECO_FLATTEN [[gnu::noinline]] void test_circles(int queued) {
    // Pads the last SIMD vector with a valid triple, so that every lane has nodes to read.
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
        ++counts_(queue_.middle[k]);
      }
    }
  }

  /// Each entry says which lanes of a vector of inner partners line up with one outer partner.
  struct Matches {
    static constexpr int full = 512;
    using List = std::array<std::int32_t, full + width>;
    List straight;
    List first_inner;  ///< An index into the list of inner partners.
    List middle;
    List outer;
  };

  /// The triples that are straight in r and z, and wait for the test of their circle.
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
  Cost limit_;
  Shortlist shortlist_;
  LanePartners<false> outers_;
  LanePartners<true> inners_;
  std::span<Link> links_;
  DeviceView<std::int32_t> counts_;
  Cost cost_;
  Matches matches_{};
  int matched_ = 0;
  Queue queue_{};
  int queued_ = 0;
};

}  // namespace

Cost search_in_lanes(const Nodes& nodes, const Setup& setup, int event, std::uint64_t tests_before, SearchMemory memory,
                     std::span<Link> links, const DeviceView<std::int32_t>& counts) {
  return EventSearch(nodes, setup, event, tests_before, memory, links, counts).run();
}

}  // namespace fedreco::tracking
