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
    // The links must come in the order of the outer and then the inner partner.
    const int step = inners.size() <= Match::most_inners ? most_matches : 1;
    for (int outer = outers.begin; outer < outers.end; outer += step) {
      const IndexRange some_outers{outer, std::min(outer + step, outers.end)};
      for (int inner = inners.begin; inner < inners.end; inner += Match::most_inners) {
        if (matched_ + some_outers.size() > most_matches) enqueue_matches();
        note_matches(middle, {inner, std::min(inner + Match::most_inners, inners.end)}, some_outers, max_kink2);
      }
    }
  }

  /// Notes which triples are straight in r and z. There is a loop for each number of vectors of inner partners, because
  /// the CPU would mispredict the end of a loop over them.
  template <int Vectors = 1>
  [[gnu::always_inline]] void note_matches(int middle, IndexRange inners, IndexRange outers, float max_kink2) {
    if constexpr (Vectors * width < Match::most_inners) {
      if (inners.size() > Vectors * width) {
        note_matches<Vectors + 1>(middle, inners, outers, max_kink2);
        return;
      }
    }
    const float* r = nodes_.r.data();
    const float* z = nodes_.z.data();
    const auto middle_r = splat<Floats>(r[middle]);
    const auto middle_z = splat<Floats>(z[middle]);
    std::array<Floats, Vectors> inner_r;
    std::array<Floats, Vectors> inner_z;
    for (int i = 0; i < Vectors; ++i) {
      inner_r[i] = read<Floats>(inners_.lists().r + inners.begin + std::ptrdiff_t{i} * width) - middle_r;
      inner_z[i] = read<Floats>(inners_.lists().z + inners.begin + std::ptrdiff_t{i} * width) - middle_z;
    }
    const std::uint64_t listed = ~std::uint64_t{0} >> (64 - inners.size());
    Match* next = &matches_[matched_];
    for (const int outer : std::span(outers_.lists().node + outers.begin, outers.size())) {
      const Floats outer_r = splat<Floats>(r[outer]) - middle_r;
      const Floats outer_z = splat<Floats>(z[outer]) - middle_z;
      std::uint64_t straight = 0;
      for (int i = 0; i < Vectors; ++i)
        straight |= std::uint64_t{lanes::bits(is_straight(inner_r[i], inner_z[i], outer_r, outer_z, max_kink2))}
                    << i * width;
      *next = {straight & listed, inners.begin, middle, outer};
      next += (straight & listed) != 0 ? 1 : 0;
    }
    matched_ = static_cast<int>(next - matches_.data());
  }

  [[gnu::noinline]] void enqueue_matches() {
    const std::int32_t* all_inners = inners_.lists().node;
    int queued = queued_;
    for (const Match match : std::span(matches_).first(std::exchange(matched_, 0))) {
      const std::int32_t* inners = all_inners + match.first_inner;
      const auto enqueue = [&](std::uint64_t left) {
        queue_.inner[queued] = inners[std::countr_zero(left) % 64];
        queue_.middle[queued] = match.middle;
        queue_.outer[queued] = match.outer;
        queued += left != 0 ? 1 : 0;
        return left & (left - 1);
      };
      // Few matches have more than two triples, so two are taken without a branch.
      for (std::uint64_t left = enqueue(enqueue(match.straight)); left != 0;) left = enqueue(left);
      if (queued >= Queue::full) test_circles(std::exchange(queued, 0));
    }
    queued_ = queued;
  }

  FEDRECO_FLATTEN [[gnu::noinline]] void test_circles(int queued) {
    // Pads the last SIMD vector with a valid triple, so that every lane has nodes to read.
    for (auto* list : {&queue_.inner, &queue_.middle, &queue_.outer}) {
      lanes::store(&(*list)[queued], lanes::broadcast(list->front()));
    }
    Queue::List passed;
    int count = 0;
    for (int i = 0; i < queued; i += width) {
      const Ints passes =
          nodes_.point_at_beam<Floats>(&queue_.inner[i], &queue_.middle[i], &queue_.outer[i], setup_.config.links);
      const Ints index = lanes::count_from(i);
      count = lanes::append(passed.data(), count, index, lanes::bits(passes & (index < queued)));
    }
    std::uint64_t records = cost_.records;
    for (const int k : std::span(passed).first(count)) {
      if (records < links_.size()) links_[records] = {queue_.inner[k], queue_.middle[k], queue_.outer[k], event_};
      ++records;
      ++counts_(queue_.middle[k]);
    }
    cost_.records = records;
  }

  /// The inner partners that line up with one outer partner.
  struct Match {
    static constexpr int most_inners = std::min(8 * width, 64);
    std::uint64_t straight;    ///< A bit for each inner partner.
    std::int32_t first_inner;  ///< An index into the list of inner partners.
    std::int32_t middle;
    std::int32_t outer;
  };
  static constexpr int most_matches = 256;

  /// The triples that are straight in r and z, and wait for the test of their circle.
  struct Queue {
    static constexpr int full = 256;
    using List = std::array<std::int32_t, full + Match::most_inners + width>;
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
  std::array<Match, most_matches> matches_;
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
