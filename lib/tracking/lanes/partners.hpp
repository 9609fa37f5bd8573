#pragma once

// The doublets on one side of some middle nodes, a vector of a window at a time. Each pass spans all of these nodes:
// its loops then know their bounds long before, and a CPU's wrong guesses hide behind the vector work.

#include <tuple>
#include <utility>

#include "core/bytes.hpp"
#include "tracking/lanes/shortlist.hpp"

namespace fedreco::tracking {
inline namespace FEDRECO_LANES_TAG {

inline constexpr int most_middles = 32;
template <class T>
using ByMiddle = std::array<T, most_middles>;

/// Inward partners are sought in a shortlist, and outward ones among all nodes.
template <bool Inward>
class LanePartners {
 public:
  struct Lists {
    std::int32_t* node;
    std::int32_t* r;  ///< The bits of floats. Only inward partners have these two.
    std::int32_t* z;
  };

  LanePartners(const Nodes& nodes, int event, const Shortlist& shortlist, SearchMemory& memory)
      : nodes_(nodes),
        event_(event),
        shortlist_(shortlist),
        others_(Inward ? shortlist.spots() : SpotColumns::of(nodes)),
        notes_{memory.take_list(), memory.take_list()},
        lists_{memory.take_list(), Inward ? memory.take_list() : nullptr, Inward ? memory.take_list() : nullptr} {}

  /// Lists the partners of as many of the first middles as there is room for, at least one. Returns their number.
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
  /// The places in the lists of the partners of middle i, by rising node.
  [[nodiscard]] Stretch of(int i) const { return {notes_.chosen[first_notes_[i]], notes_.chosen[first_notes_[i + 1]]}; }
  /// The number of nodes in its windows, shortlisted or not.
  [[nodiscard]] std::uint64_t tests(int i) const { return tests_[i]; }

 private:
  using Floats = lanes::Floats;
  using Ints = lanes::Ints;
  using Shape = PairCuts::Shape;
  static constexpr int width = lanes::width;

  /// For each vector of each window, in the order of the middles.
  struct Notes {
    std::int32_t* first;   ///< Its row in `others_`.
    std::int32_t* chosen;  ///< The lanes that are partners; once they are packed, the place of the first.
  };

  /// The middles' windows in one layer, or their parts across the wrap.
  struct Sweep {
    const PairCuts* cuts;
    int turns;
    std::uint64_t filled;  ///< A bit for each window that is not empty.
    ByMiddle<std::int32_t> begin;
    ByMiddle<std::int32_t> end;
    ByMiddle<std::int32_t> note;  ///< Counted from the middle's first.
  };

  /// Finds the windows and places their notes. Returns how many of the middles fit.
  [[gnu::noinline, gnu::flatten]] int plan(const PairList& pairs, std::span<const std::int32_t> middles) {
    const int count = std::min(static_cast<int>(middles.size()), most_middles);
    for (int i = 0; i < round_up(count, width); ++i) {
      const Spot<float> spot = nodes_.spot(middles[std::min(i, count - 1)]);
      std::tie(centres_.r[i], centres_.z[i], centres_.phi[i], centres_.size[i]) =
          std::tie(spot.r, spot.z, spot.phi, spot.size);
    }
    ByMiddle<std::int32_t> notes{};
    tests_ = {};
    sweep_count_ = 0;
    for (const PairCuts& cuts : pairs) {
      // The middles are in order to within a bin.
      const int reach = cuts.max_dphi + Nodes::bin_width;
      for (int turns = Nodes::least_turns(centres_.phi[count - 1], reach);
           turns <= Nodes::most_turns(centres_.phi[0], reach); ++turns)
        add_sweep(cuts, turns, count, notes);
    }
    int taken = 0;
    for (int sum = 0; taken < count && sum * width < SearchMemory::usual_tests; ++taken) {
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
    const std::int32_t* starts =
        &nodes_.bin_starts[Nodes::first_bin(event_, Inward ? cuts.layers.inner : cuts.layers.outer)];
    const auto each = [](Ints values, auto map) {
      return from_lanes<Ints>([&](int lane) { return map(values[lane]); });
    };
    const auto node_at = [&](int bin) { return starts[bin]; };
    const auto row_at = [&](int bin) { return Inward ? shortlist_.row_of(starts[bin]) : starts[bin]; };
    const SpotColumns centres{centres_.r.data(), centres_.z.data(), centres_.phi.data(), centres_.size.data()};
    for (int i = 0; i < count; i += width) {
      const Spot<Floats> spots = centres.from(i);
      const auto [low, high] = Nodes::bins_within(to_int(spots.phi), cuts.max_dphi, turns);
      const Ints begin = each(low, row_at);
      const Ints end = each(high, row_at);
      const Ints size = Inward ? end - begin : (end - begin) & may_be_inner(cuts, spots);
      const Ints tests = Inward ? each(high, node_at) - each(low, node_at) : size;
      sweep.filled |= std::uint64_t{lanes::bits(size > 0)} << i;
      store(&sweep.begin[i], begin);
      store(&sweep.end[i], end);
      store(&sweep.note[i], load(&notes[i]));
      store(&notes[i], load(&notes[i]) + (size + (width - 1)) / width);
      store(&tests_[i], load(&tests_[i]) + tests);
    }
  }

  template <Shape Known>
  [[gnu::noinline, gnu::flatten]] void test(const Sweep& sweep, int taken) {
    // In locals, since the compiler must fear that a store to a list changes a member.
    PairCuts cuts = *sweep.cuts;
    cuts.shape = Known;
    const Notes notes = notes_;
    const SpotColumns others = others_;
    const auto shift = static_cast<float>(sweep.turns * Nodes::turn);
    for (std::uint64_t left = sweep.filled & ((std::uint64_t{1} << taken) - 1); left != 0; left &= left - 1) {
      const int k = std::countr_zero(left);
      const Spot<Floats> centre{splat<Floats>(centres_.r[k]), splat<Floats>(centres_.z[k]),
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
    const SpotColumns others = others_;
    const std::int32_t* shortlisted = shortlist_.nodes();
    int count = 0;
    for (int note = 0; note < note_count; ++note) {
      const int row = notes.first[note];
      const auto chosen = static_cast<unsigned>(std::exchange(notes.chosen[note], count));
      const Ints nodes = Inward ? lanes::load(shortlisted + row) : lanes::count_from(row);
      if constexpr (Inward) {
        const Spot<Floats> spots = others.from(row);
        lanes::append(lists.r, count, Ints(spots.r), chosen);
        lanes::append(lists.z, count, Ints(spots.z), chosen);
      }
      count = lanes::append(lists.node, count, nodes, chosen);
    }
    notes.chosen[note_count] = count;
  }

  Nodes nodes_;
  int event_;
  const Shortlist& shortlist_;
  SpotColumns others_;
  Notes notes_;
  Lists lists_;
  Spot<ByMiddle<float>> centres_{};
  ByMiddle<std::int32_t> tests_{};
  std::array<int, most_middles + 1> first_notes_{};
  std::array<Sweep, 3 * std::tuple_size_v<decltype(PairList::pairs)>> sweeps_{};
  int sweep_count_ = 0;
};

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::tracking
