#pragma once

// The lane schedule's passes over one segment. Where possible a pass loops over the whole segment and not over each
// module. A module has few digis, and the CPU mispredicts the ends of such short loops.

#include <array>
#include <numeric>
#include <utility>

#include "pixel/lanes/labeller.hpp"
#include "pixel/lanes/ranks.hpp"
#include "pixel/lanes/sums.hpp"
#include "pixel/lanes/unpacker.hpp"

namespace fedreco::pixel {

/// One thread's memory.
struct LaneMemory {
  static constexpr std::size_t int_lists = 11;
  std::span<std::int32_t> ints;  ///< `int_lists` lists, each as long as `pairs`.
  std::span<std::uint64_t> pairs;
  std::span<std::uint16_t> image;

  template <class T = std::int32_t>
  [[nodiscard]] T* list(std::size_t index) const {
    return reinterpret_cast<T*>(&ints[index * pairs.size() + lanes::width]);
  }
};

/// One thread's passes over a segment.
class LaneClusterer {
 public:
  LaneClusterer(const LaneMemory& memory, Clustering clustering, const Staging& staging)
      : keys_(memory.list(0)),
        signals_(memory.list(1)),
        parents_(memory.list(2)),
        runs_(memory.list(3)),
        roots_(memory.list(5)),
        sort_keys_(memory.list(6)),
        ranks_(memory.list(7)),
        work_(memory.list(8)),
        sums_{memory.list<std::uint32_t>(9), memory.list<std::uint32_t>(10), memory.list(4)},
        pairs_(memory.pairs.data()),
        labeller_({memory.image.data(), keys_, parents_, work_, roots_}),
        cuts_(clustering),
        morphing_(clustering.morphing),
        staging_(staging) {
    keys_[-1] = -1;
  }

  template <class Source>
  void process(const Source& source, int index) {
    const Segment segment = source.segment(index);
    modules_ = staging_.modules_of(segment.event).data();
    first_slot_ = segment.first_slot;
    size_ = load_digis(source, index, segment, DigiLists{keys_, signals_, work_});
    if (size_ == 0) return;
    link();
    // A cluster has about four digis.
    lanes::prefetch(span_of(staging_.clusters, first_slot_, size_ / 3));
    if (!staging_.edges.empty()) lanes::prefetch(span_of(staging_.edges, first_slot_, size_ / 3));
    sum_clusters({keys_, signals_, work_}, size_, labeller_, parents_, sums_);
    const int clusters = stage_clusters();
    if (staging_.digis.empty() && staging_.edges.empty()) return;
    note_ranks(clusters);
    if (!staging_.edges.empty()) stage_edges(clusters);
    if (!staging_.digis.empty()) stage_digis(clusters);
  }

 private:
  void link() {
    if (size_ <= LaneLabeller::most_image_digis) {
      if (!find_modules()) {
        join_runs();
        find_modules();
      }
      if (labeller_.link_unsorted(runs(), find_weak())) {
        if (morphing_) labeller_.morph_unsorted(runs());
        return;
      }
    }
    // This path is rare. It handles a huge segment, and duplicates.
    sort_and_drop_duplicates();
    find_modules();
    labeller_.link_sorted(size_, [&](int i) { return cuts_.is_weak(signals_[i]); });
    if (morphing_) labeller_.morph_sorted(size_);
  }

  [[nodiscard]] std::span<const std::int32_t> runs() const { return {runs_, static_cast<std::size_t>(run_count_) + 1}; }

  /// Lists the weak digis in `ranks_`, followed by the number of digis.
  [[nodiscard]] const std::int32_t* find_weak() const {
    using namespace lanes;
    const int size = size_;
    const ChargeCuts cuts = cuts_;
    int count = 0;
    for (int i = 0; cuts.may_be_weak() && i < size; i += width) {
      const unsigned weak = bits(cuts.is_weak(load(signals_ + i)) & (count_from(i) < size));
      if (weak != 0) count = append(ranks_, count, count_from(i), weak);
    }
    ranks_[count] = size;
    return ranks_;
  }

  /// Finds the runs: a run is a series of consecutive digis of one module. Returns false if a module has several.
  bool find_modules() {
    using namespace lanes;
    const int size = size_;
    const std::int32_t* const keys = keys_;
    std::int32_t* const runs = runs_;
    int count = 0;
    for (int i = 0; i < size; i += width) {
      const Ints index = count_from(i);
      const Ints starts = module_of(load(keys + i) ^ load(keys + i - 1)) != 0;
      count = append(runs, count, index, bits(starts & (index < size)));
    }
    runs_[count] = size;
    run_count_ = count;
    // The loop runs backwards, so each module is left with its first run.
    for (int run = count - 1; run >= 0; --run) {
      const int module = module_of(keys[runs[run]]);
      first_runs_[module] = run;
      __builtin_prefetch(modules_ + module);
    }
    int repeated = 0;
    for (int run = 0; run < count; ++run) repeated |= first_runs_[module_of(keys[runs[run]])] ^ run;
    return repeated == 0;
  }

  /// Fills `ranks_` for the keys in `sort_keys_`, which it overwrites. See rank_within_runs.
  void rank_keys(int count, std::int32_t* starts) const {
    using namespace lanes;
    std::int32_t* const keys = sort_keys_;
    std::int32_t* const modules = ranks_;
    store(keys + count, Ints{});
    for (int i = 0; i < count; i += width) store(modules + i, module_of(load(keys + i)));
    for (int i = 0; i < count; i += width)
      store(keys + i, key_in_run(load(keys + i), fetch(first_runs_.data(), modules + i)));
    rank_within_runs(keys, count, starts, ranks_);
  }

  /// Moves the runs of each module next to each other. In Phase 0, the two links of a module are often far apart.
  __attribute__((noinline)) void join_runs() {
    using namespace lanes;
    const int count = run_count_;
    // This is a counting sort of the runs, by the first run of their module.
    std::int32_t* const leaders = work_;
    std::int32_t* const places = sort_keys_;
    std::int32_t* const order = ranks_;
    std::fill_n(places, count, 0);
    for (int run = 0; run < count; ++run) ++places[leaders[run] = first_runs_[module_of(keys_[runs_[run]])]];
    std::exclusive_scan(places, places + count, places, 0);
    for (int run = 0; run < count; ++run) order[places[leaders[run]]++] = run;

    std::int32_t* const old_keys = parents_;
    std::int32_t* const old_signals = roots_;
    std::copy_n(keys_, size_, old_keys);
    std::copy_n(signals_, size_, old_signals);
    for (int k = 0, to = 0; k < count; ++k) {
      const int from = runs_[order[k]];
      const int length = runs_[order[k] + 1] - from;
      // The last vector reaches past the run. The next run overwrites that part.
      for (int i = 0; i < length; i += width) {
        store(keys_ + to + i, load(old_keys + from + i));
        store(signals_ + to + i, load(old_signals + from + i));
      }
      to += length;
    }
  }

  void sort_and_drop_duplicates() {
    for (int i = 0; i < size_; ++i) pairs_[i] = sortable({keys_[i], signals_[i]});
    std::sort(pairs_, pairs_ + size_);
    const auto key_at = [&](int i) { return i >= 0 && i < size_ ? digi_of(pairs_[i]).key : -1; };
    int kept = 0;
    for (int i = 0; i < size_; ++i) {
      if (key_at(i) == key_at(i - 1) || key_at(i) == key_at(i + 1)) {
        ++modules_[module_of(key_at(i))].duplicates;
      } else {
        keys_[kept] = key_at(i);
        signals_[kept++] = digi_of(pairs_[i]).signal;
      }
    }
    size_ = kept;
  }

  /// Stages the clusters that pass the charge cut, and returns their number. Fills `roots_` and `ranks_` for them.
  int stage_clusters() {
    using namespace lanes;
    const int size = size_;
    const ChargeCuts cuts = cuts_;
    // For each vector of digis: the number of clusters kept before it, and a mask of its lanes that hold a kept root.
    std::uint64_t* kept_by_vector = pairs_;
    int kept = 0;
    for (int i = 0; i <= size; i += width) {
      const Ints index = count_from(i);
      const Ints passes = at_least_unsigned(load(sums_.charges + i), cuts.of_key(load(keys_ + i)));
      const unsigned chosen = bits((load(parents_ + i) == index) & passes & (index < size));
      kept_by_vector[static_cast<unsigned>(i) / width] = static_cast<std::uint64_t>(kept) << 32U | chosen;
      append(sort_keys_, kept, load(keys_ + i), chosen);
      kept = append(roots_, kept, index, chosen);
    }
    std::int32_t* starts = work_;
    for (int run = 0, count = run_count_; run <= count; ++run) {
      const auto digi = static_cast<unsigned>(runs_[run]);
      const std::uint64_t vector = kept_by_vector[digi / width];
      starts[run] = static_cast<int>(vector >> 32U) + std::popcount(vector & ((1U << digi % width) - 1));
    }
    const std::uint32_t first = first_slot_;
    for (int run = 0, count = run_count_; run < count; ++run) {
      StagedModule& slots = modules_[module_of(keys_[runs_[run]])];
      slots = {first + starts[run], first + starts[run + 1], first + runs_[run], first + runs_[run + 1],
               slots.duplicates};
    }

    rank_keys(kept, starts);
    const auto staged = span_of(staging_.clusters, first, kept);
    for (int k = 0; k < kept; ++k) {
      const int root = roots_[k];
      staged[ranks_[k]] = {sums_.charges[root], sums_.sizes[root], sums_.boxes[root], keys_[root]};
    }
    return kept;
  }

  /// Leaves in `work_`, at each root, the rank of its cluster. A cluster that was cut gets the rank `clusters`.
  void note_ranks(int clusters) {
    std::fill_n(work_, size_, clusters);
    for (int k = 0; k < clusters; ++k) work_[roots_[k]] = ranks_[k];
  }

  void stage_edges(int clusters) const {
    using Four = std::int32_t __attribute__((vector_size(sizeof(EdgeCharges))));
    using Bounds = std::uint16_t __attribute__((vector_size(sizeof *pairs_)));
    // If a cluster was cut, there are fewer clusters than slots, so the slot after the last can take its charges.
    const auto edges = span_of(staging_.edges, first_slot_, std::min(clusters + 1, size_));
    const auto staged = span_of(staging_.clusters, first_slot_, clusters);
    std::uint64_t* const bounds = pairs_;
    for (int k = 0; k < clusters; ++k) {
      const StagedCluster& cluster = staged[k];
      bounds[k] = cluster.min_row() | std::uint64_t{cluster.max_row()} << 16U |
                  std::uint64_t{cluster.min_col()} << 32U | std::uint64_t{cluster.max_col()} << 48U;
    }
    bounds[clusters] = ~std::uint64_t{0};
    std::ranges::fill(edges, EdgeCharges{});
    const std::int32_t* keys = keys_;
    const std::int32_t* signals = signals_;
    const std::int32_t* ranks = work_;
    const LaneLabeller labeller = labeller_;
    const auto add = [&](int i) {
      const int rank = ranks[labeller.root_of(i)];
      const Four place = (Four{} + keys[i]) >> Four{0, 0, 8, 8} & Four{0xFF, 0xFF, 0x1FF, 0x1FF};
      const auto own = lanes::read<Bounds>(bounds + rank);
      const Four is_edge = place == Four(__builtin_shufflevector(own, Bounds{}, 0, 4, 1, 5, 2, 6, 3, 7));
      const Four sum = lanes::read<Four>(&edges[rank]) + (is_edge & electrons_of(Four{} + signals[i]));
      std::memcpy(static_cast<void*>(&edges[rank]), &sum, sizeof sum);
    };
    // Consecutive digis often add to the same cluster, and so wait for each other. Distant ones do not.
    const int size = size_;
    const int quarter = size / 4;
    for (int i = 0; i < quarter; ++i) {
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) add(k * quarter + i);
    }
    for (int i = 4 * quarter; i < size; ++i) add(i);
  }

  void stage_digis(int clusters) {
    const std::int32_t* rank_of_root = work_;
    std::copy_n(keys_, size_, sort_keys_);
    rank_keys(size_, runs_);
    const auto staged = span_of(staging_.digis, first_slot_, size_);
    for (int i = 0; i < size_; ++i) {
      const int rank = rank_of_root[labeller_.root_of(i)];
      staged[ranks_[i]] = {{keys_[i], signals_[i]},
                           rank == clusters ? no_cluster : static_cast<int>(first_slot_) + rank};
    }
  }

  std::int32_t* keys_;
  std::int32_t* signals_;
  std::int32_t* parents_;
  std::int32_t* runs_;
  std::int32_t* roots_;  // Before the roots are known, the labeller keeps its bridges here.
  std::int32_t* sort_keys_;
  std::int32_t* ranks_;
  std::int32_t* work_;  // Each pass uses it in its own way.
  ClusterSums sums_;
  std::uint64_t* pairs_;
  std::array<std::int32_t, most_modules> first_runs_{};
  LaneLabeller labeller_;
  ChargeCuts cuts_;
  bool morphing_;
  Staging staging_;

  // The current segment.
  StagedModule* modules_ = nullptr;
  std::uint32_t first_slot_ = 0;
  int size_ = 0;
  int run_count_ = 0;
};

}  // namespace fedreco::pixel
