// The lane schedule: a thread takes a segment through all of its passes while it is in the cache. Each pass runs over
// the whole segment where it can, since a module's few digis make short loops whose ends the CPU mispredicts.

#include <atomic>
#include <stdexcept>

#include "pixel/lane_labeller.hpp"
#include "pixel/lane_ranks.hpp"
#include "pixel/lane_unpacker.hpp"

namespace fedreco::pixel {
namespace {

using lanes::Ints;
using lanes::width;

/// A cluster's size in the top bits and its charge below: one addition a digi.
struct Sum {
  static constexpr unsigned size_shift = 40;
  static std::uint64_t of(std::int32_t signal) { return std::uint64_t{1} << size_shift | electrons_of(signal); }
  static std::uint32_t size(std::uint64_t sum) { return static_cast<std::uint32_t>(sum >> size_shift); }
  static std::uint64_t charge(std::uint64_t sum) { return sum & ((std::uint64_t{1} << size_shift) - 1); }
};

/// A cluster's bounds in four bytes that each only grow: the row, 255 less the row, and the column split in two.
/// The least column is the root's.
struct Box {
  static Ints of(Ints key) {
    const Ints col = col_of(key);
    const Ints capped = col < 255 ? col : 255;
    return row_of(key) | (255 - row_of(key)) << 8 | capped << 16 | (col - capped) << 24;
  }
  static void merge(std::int32_t* into, const std::int32_t* from) {
    using Words = std::int32_t __attribute__((vector_size(16)));
    using Parts = std::uint8_t __attribute__((vector_size(16)));
    const auto a = Parts(Words{*into});
    const auto b = Parts(Words{*from});
    *into = Words(a > b ? a : b)[0];
  }
  static std::uint16_t part(std::int32_t box, int index) { return static_cast<std::uint8_t>(box >> 8 * index); }
  static std::uint16_t max_row(std::int32_t box) { return part(box, 0); }
  static std::uint16_t min_row(std::int32_t box) { return 255 - part(box, 1); }
  static std::uint16_t max_col(std::int32_t box) { return part(box, 2) + part(box, 3); }
};

/// One thread's lists and the passes over them.
class Worker {
 public:
  static constexpr std::size_t int_lists = 9;

  /// `ints` holds int_lists lists as long as `sums`.
  Worker(std::span<std::int32_t> ints, std::span<std::uint64_t> sums, std::span<std::uint16_t> image,
         Thresholds thresholds, const Staging& staging)
      : keys_(&ints[width]),
        signals_(keys_ + sums.size()),
        labels_(signals_ + sums.size()),
        runs_(labels_ + sums.size()),
        boxes_(runs_ + sums.size()),
        roots_(boxes_ + sums.size()),
        sort_keys_(roots_ + sums.size()),
        ranks_(sort_keys_ + sums.size()),
        work_(ranks_ + sums.size()),
        sums_(sums.data()),
        labeller_({image.data(), keys_, labels_, work_}),
        thresholds_(thresholds),
        staging_(staging) {
    keys_[-1] = -1;
  }

  template <class Source>
  void process(const Source& source, int index) {
    const Segment segment = source.segment(index);
    tallies_ = staging_.tallies_of(segment).data();
    first_slot_ = segment.first_slot;
    size_ = load_digis(source, index, segment, {keys_, signals_});
    if (size_ == 0) return;
    label();
    measure();
    const int clusters = stage_clusters();
    if (!staging_.digis.empty()) stage_digis(clusters);
  }

 private:
  void label() {
    if (size_ <= LaneLabeller::most_image_digis && find_modules() && labeller_.label_unsorted(runs())) return;
    // Rare: a huge segment, a module whose words are scattered, or duplicates.
    sort_and_drop_duplicates();
    find_modules();
    labeller_.label_sorted(size_);
  }

  [[nodiscard]] std::span<const std::int32_t> runs() const { return {runs_, static_cast<std::size_t>(run_count_) + 1}; }

  /// Finds and tallies the runs of digis of one module. False if a module has more than one.
  bool find_modules() {
    lanes::store(keys_ + size_, Ints{});
    int count = 0;
    for (int i = 0; i < size_; i += width) {
      const Ints index = lanes::count_from(i);
      const Ints starts = module_of(lanes::load(keys_ + i)) != module_of(lanes::load(keys_ + i - 1));
      count = lanes::append(runs_, count, index, lanes::bits(starts & (index < size_)));
    }
    runs_[count] = size_;
    run_count_ = count;
    std::uint32_t seen = 0;
    for (int run = 0; run < count; ++run) {
      ModuleTally& tally = tallies_[module_of(keys_[runs_[run]])];
      seen |= tally.end_digi;
      tally.first_digi = first_slot_ + runs_[run];
      tally.end_digi = first_slot_ + runs_[run + 1];
    }
    return seen == 0;
  }

  void sort_and_drop_duplicates() {
    std::uint64_t* pairs = sums_;
    for (int i = 0; i < size_; ++i) {
      pairs[i] = static_cast<std::uint64_t>(keys_[i]) << 32U | static_cast<std::uint32_t>(signals_[i]);
      tallies_[module_of(keys_[i])] = {};
    }
    std::sort(pairs, pairs + size_);
    const auto key_at = [&](int i) { return i >= 0 && i < size_ ? static_cast<std::int32_t>(pairs[i] >> 32U) : -1; };
    int kept = 0;
    for (int i = 0; i < size_; ++i) {
      if (key_at(i) == key_at(i - 1) || key_at(i) == key_at(i + 1)) {
        ++tallies_[module_of(key_at(i))].duplicates;
      } else {
        keys_[kept] = key_at(i);
        signals_[kept++] = static_cast<std::int32_t>(pairs[i]);
      }
    }
    size_ = kept;
  }

  /// Leaves each cluster's sum and box at its root.
  void measure() {
    const int size = size_;
    std::int32_t* boxes = boxes_;
    std::uint64_t* sums = sums_;
    const std::int32_t* labels = labels_;
    const std::int32_t* signals = signals_;
    for (int i = 0; i < size; i += width) lanes::store(boxes + i, Box::of(lanes::load(keys_ + i)));
    std::fill_n(sums, size, 0);
    for (int i = 0; i < size; ++i) {
      const int root = labels[i];
      sums[root] += Sum::of(signals[i]);
      Box::merge(boxes + root, boxes + i);
    }
  }

  /// Returns the number that pass the cut, and leaves their roots and ranks.
  int stage_clusters() {
    const int size = size_;
    int found = 0;
    for (int i = 0; i < size; i += width) {
      const Ints index = lanes::count_from(i);
      found = lanes::append(roots_, found, index, lanes::bits((lanes::load(labels_ + i) == index) & (index < size)));
    }
    const Thresholds thresholds = thresholds_;
    const std::uint32_t first_slot = first_slot_;
    int kept = 0;
    for (int k = 0; k < found; ++k) {
      const int root = roots_[k];
      const std::int32_t key = keys_[root];
      roots_[kept] = root;
      sort_keys_[kept] = key;
      kept += static_cast<int>(thresholds.pass(module_of(key), Sum::charge(sums_[root])));
      tallies_[module_of(key)].end_cluster = first_slot + kept;
    }
    std::uint32_t first = first_slot;
    for (int run = 0; run < run_count_; ++run) {
      ModuleTally& tally = tallies_[module_of(keys_[runs_[run]])];
      tally.first_cluster = std::exchange(first, tally.end_cluster);
    }

    rank_within_modules(sort_keys_, kept, work_, ranks_);
    const auto staged = staging_.clusters.subspan(first_slot, kept);
    for (int k = 0; k < kept; ++k) {
      const int root = roots_[k];
      const std::uint64_t sum = sums_[root];
      const std::int32_t box = boxes_[root];
      staged[ranks_[k]] = {stored_charge(Sum::charge(sum)),
                           Sum::size(sum),
                           Box::min_row(box),
                           Box::max_row(box),
                           static_cast<std::uint16_t>(col_of(keys_[root])),
                           Box::max_col(box)};
    }
    return kept;
  }

  void stage_digis(int clusters) {
    std::int32_t* cluster_of_root = boxes_;
    std::fill_n(cluster_of_root, size_, no_cluster);
    for (int k = 0; k < clusters; ++k) cluster_of_root[roots_[k]] = static_cast<std::int32_t>(first_slot_) + ranks_[k];
    std::copy_n(keys_, size_, sort_keys_);
    rank_within_modules(sort_keys_, size_, work_, ranks_);
    const auto staged = staging_.digis.subspan(first_slot_, size_);
    for (int i = 0; i < size_; ++i) staged[ranks_[i]] = {{keys_[i], signals_[i]}, cluster_of_root[labels_[i]]};
  }

  std::int32_t* keys_;
  std::int32_t* signals_;
  std::int32_t* labels_;
  std::int32_t* runs_;
  std::int32_t* boxes_;
  std::int32_t* roots_;
  std::int32_t* sort_keys_;
  std::int32_t* ranks_;
  std::int32_t* work_;
  std::uint64_t* sums_;
  LaneLabeller labeller_;
  Thresholds thresholds_;
  Staging staging_;

  // The current segment.
  ModuleTally* tallies_ = nullptr;
  std::uint32_t first_slot_ = 0;
  int size_ = 0;
  int run_count_ = 0;
};

}  // namespace

template <class Source>
void cluster_in_lanes(const ExecSpace& exec, const Source& source, Thresholds thresholds, const Staging& staging,
                      Workspace& workspace) {
  if constexpr (on_gpu) {
    throw std::logic_error("the lane schedule runs on CPUs only");
  } else {
    constexpr std::size_t batch = 8;  // Segments that a thread claims at once.
    const std::size_t segments = source.segments();
    const std::size_t workers = std::min<std::size_t>(exec.concurrency(), (segments + batch - 1) / batch);
    // A vector's room before each list and two after it, in whole cache lines.
    const std::size_t length = round_up<std::size_t>(source.largest_segment() + 3 * std::size_t{width}, 16);
    const auto ints = workspace.take<std::int32_t>(workers * Worker::int_lists * length);
    const auto sums = workspace.take<std::uint64_t>(workers * length);
    const auto images = workspace.take<std::uint16_t>(workers * LaneLabeller::image_cells);
    const auto share = [&](auto all, std::size_t w) { return all.subspan(w * all.size() / workers, all.size() / workers); };
    // Which thread takes a segment changes nothing in its result.
    std::atomic<std::size_t> next = 0;
    Kokkos::parallel_for("fedreco::pixel::cluster::lanes", range(exec, workers), [&](int w) {
      Worker worker(share(ints, w), share(sums, w), share(images, w), thresholds, staging);
      for (std::size_t first = next.fetch_add(batch); first < segments; first = next.fetch_add(batch)) {
        for (std::size_t i = first; i < std::min(first + batch, segments); ++i) worker.process(source, static_cast<int>(i));
      }
    });
    exec.fence("fedreco::pixel::cluster::lanes");
  }
}

template void cluster_in_lanes(const ExecSpace&, const RawSource&, Thresholds, const Staging&, Workspace&);
template void cluster_in_lanes(const ExecSpace&, const DigiSource&, Thresholds, const Staging&, Workspace&);

}  // namespace fedreco::pixel
