#pragma once

// Finds the doublets on one side of a batch of middle nodes, and tests each window one SIMD vector at a time. Each pass
// covers the whole batch. The bounds of its loops are then known early, and the vector work hides the cost of
// mispredicted branches.

#include <tuple>
#include <utility>

#include "core/bytes.hpp"
#include "tracking/lanes/shortlist.hpp"

namespace fedreco::tracking {
inline namespace FEDRECO_LANES_TAG {

inline constexpr int most_middles = 32;
template <class T>
using ByMiddle = std::array<T, most_middles>;

/// Inward partners come from the shortlist, and outward partners from all nodes.
template <bool Inward>
class LanePartners {
 public:
  struct Lists {
    std::int32_t* node;
    std::int32_t* r;  ///< r and z hold the bits of floats. Only inward partners have them.
    std::int32_t* z;
  };

  LanePartners(const Nodes& nodes, int event, const Shortlist& shortlist, SearchMemory& memory)
      : nodes_(nodes),
        event_(event),
        shortlist_(shortlist),
        others_(Inward ? shortlist.hits() : PolarColumns::of(nodes)),
        notes_{memory.take_list(), memory.take_list()},
        lists_{memory.take_list(), Inward ? memory.take_list() : nullptr, Inward ? memory.take_list() : nullptr} {}

  /// Lists the partners of the first middle nodes: as many nodes as fit, and at least one. Returns how many it took.
  int list(const MiddleLayer& layer, std::span<const std::int32_t> middles) {
    const int taken = plan(Inward ? layer.inward : layer.outward, middles);
    for (const Sweep& sweep : std::span(sweeps_).first(sweep_count_)) {
      if (sweep.cuts->shape == Shape::barrel_to_barrel) test<Shape::barrel_to_barrel>(sweep, taken);
      if (sweep.cuts->shape == Shape::barrel_to_disk) test<Shape::barrel_to_disk>(sweep, taken);
      if (sweep.cuts->shape == Shape::untested) test<Shape::untested>(sweep, taken);
    }
    pack(first_notes_[taken]);
    return taken;
  }

  [[nodiscard]] const Lists& lists() const { return lists_; }
  /// Where the partners of middle node i are in the lists. They are in the order of their nodes.
  [[nodiscard]] IndexRange of(int i) const {
    return {notes_.chosen[first_notes_[i]], notes_.chosen[first_notes_[i + 1]]};
  }

 private:
  using Floats = lanes::Floats;
  using Ints = lanes::Ints;
  using Shape = PairCuts::Shape;
  static constexpr int width = lanes::width;

  /// One note per SIMD vector of each window, in the order of the middle nodes.
  struct Notes {
    std::int32_t* first;   ///< The vector's first row in `others_`.
    std::int32_t* chosen;  ///< The mask of the lanes that are partners. After `pack`, the first one's list index.
  };

  /// The middle nodes' windows in one layer, or the parts of those windows beyond +-pi.
  struct Sweep {
    const PairCuts* cuts;
    int turns;
    std::uint64_t filled;  ///< A bit for each window that is not empty.
    ByMiddle<std::int32_t> begin;
    ByMiddle<std::int32_t> end;
    ByMiddle<std::int32_t> note;  ///< The window's first note, counted from the middle node's first note.
  };

  /// Finds the windows and places their notes. Returns how many of the middle nodes fit.
  FEDRECO_FLATTEN [[gnu::noinline]] int plan(const PairList& pairs, std::span<const std::int32_t> middles) {
    const int count = std::min(static_cast<int>(middles.size()), most_middles);
    for (int i = 0; i < round_up(count, width); ++i) {
      const PolarHit<float> hit = nodes_.polar_hit(middles[std::min(i, count - 1)]);
      std::tie(centres_.r[i], centres_.z[i], centres_.phi[i], centres_.size[i]) =
          std::tie(hit.r, hit.z, hit.phi, hit.size);
    }
    ByMiddle<std::int32_t> notes{};
    sweep_count_ = 0;
    for (const PairCuts& cuts : pairs) {
      // The middle nodes are sorted only by bin, so their azimuths can be out of order by one bin.
      const int reach = cuts.max_dphi + Nodes::bin_width;
      for (int turns = Nodes::least_turns(centres_.phi[count - 1], reach);
           turns <= Nodes::most_turns(centres_.phi[0], reach); ++turns)
        add_sweep(cuts, turns, count, notes);
    }
    int taken = 0;
    for (int sum = 0; taken < count && sum * width < SearchMemory::batch_nodes; ++taken) {
      sum += notes[taken];
      first_notes_[taken + 1] = sum;
    }
    return taken;
  }

  void add_sweep(const PairCuts& cuts, int turns, int count, ByMiddle<std::int32_t>& notes) {
    using lanes::load;
    using lanes::store;
    Sweep& sweep = sweeps_[sweep_count_++];
    sweep.cuts = &cuts;
    sweep.turns = turns;
    sweep.filled = 0;
    const auto starts = nodes_.bins_of(event_, Inward ? cuts.layers.inner : cuts.layers.outer);
    const auto each = [](Ints values, auto map) {
      return from_lanes<Ints>([&](int lane) { return map(values[lane]); });
    };
    const auto row_at = [&](int bin) { return Inward ? shortlist_.row_of(starts[bin]) : starts[bin]; };
    const PolarColumns centres{centres_.r.data(), centres_.z.data(), centres_.phi.data(), centres_.size.data()};
    for (int i = 0; i < count; i += width) {
      const PolarHit<Floats> hits = centres.from(i);
      const auto [low, high] = Nodes::bins_within(to_int(hits.phi), cuts.max_dphi, turns);
      const Ints begin = each(low, row_at);
      const Ints end = each(high, row_at);
      const Ints size = Inward ? end - begin : (end - begin) & may_be_inner(cuts, hits);
      sweep.filled |= std::uint64_t{lanes::bits(size > 0)} << i;
      store(&sweep.begin[i], begin);
      store(&sweep.end[i], end);
      store(&sweep.note[i], load(&notes[i]));
      store(&notes[i], load(&notes[i]) + (size + (width - 1)) / width);
    }
  }

  template <Shape Known>
  FEDRECO_FLATTEN [[gnu::noinline]] void test(const Sweep& sweep, int taken) {
    // These are local copies, because the compiler must assume that a store to a list can change a member.
    PairCuts cuts = *sweep.cuts;
    cuts.shape = Known;
    const Notes notes = notes_;
    const PolarColumns others = others_;
    const auto shift = static_cast<float>(sweep.turns * Nodes::turn);
    for (std::uint64_t left = sweep.filled & ((std::uint64_t{1} << taken) - 1); left != 0; left &= left - 1) {
      const int k = std::countr_zero(left);
      const PolarHit<Floats> centre{splat<Floats>(centres_.r[k]), splat<Floats>(centres_.z[k]),
                                    splat<Floats>(centres_.phi[k]) + shift, splat<Floats>(centres_.size[k])};
      const int end = sweep.end[k];
      std::ptrdiff_t note = first_notes_[k] + sweep.note[k];
      std::ptrdiff_t row = sweep.begin[k];
      unsigned chosen = 0;
      for (; row < end; row += width, ++note) {
        chosen = lanes::bits(Inward ? fit_together(cuts, others.from(row), centre)
                                    : fit_together(cuts, centre, others.from(row)));
        notes.first[note] = static_cast<std::int32_t>(row);
        notes.chosen[note] = static_cast<std::int32_t>(chosen);
      }
      notes.chosen[note - 1] = static_cast<std::int32_t>(chosen & lanes::all >> (row - end));
    }
  }

  [[gnu::noinline]] void pack(int note_count) {
    const Notes notes = notes_;
    const Lists lists = lists_;
    const PolarColumns others = others_;
    const std::int32_t* shortlisted = shortlist_.nodes();
    int count = 0;
    for (int note = 0; note < note_count; ++note) {
      const int row = notes.first[note];
      const auto chosen = static_cast<unsigned>(std::exchange(notes.chosen[note], count));
      const Ints nodes = Inward ? lanes::load(shortlisted + row) : lanes::count_from(row);
      if constexpr (Inward) {
        const PolarHit<Floats> hits = others.from(row);
        lanes::append(lists.r, count, Ints(hits.r), chosen);
        lanes::append(lists.z, count, Ints(hits.z), chosen);
      }
      count = lanes::append(lists.node, count, nodes, chosen);
    }
    notes.chosen[note_count] = count;
  }

  Nodes nodes_;
  int event_;
  const Shortlist& shortlist_;
  PolarColumns others_;
  Notes notes_;
  Lists lists_;
  PolarHit<ByMiddle<float>> centres_{};
  std::array<int, most_middles + 1> first_notes_{};
  std::array<Sweep, 3 * std::tuple_size_v<decltype(PairList::pairs)>> sweeps_{};
  int sweep_count_ = 0;
};

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::tracking
