// The lane schedule: a thread takes a segment through all of its passes while it is in the cache. Each pass runs over
// the whole segment where it can, since a module's few digis make short loops whose ends the CPU mispredicts.

#include <array>
#include <atomic>
#include <stdexcept>

#include "pixel/lane_labeller.hpp"
#include "pixel/lane_ranks.hpp"
#include "pixel/lane_sums.hpp"
#include "pixel/lane_unpacker.hpp"

namespace fedreco::pixel {
namespace {

using lanes::Ints;
using lanes::width;

/// One thread's memory.
struct WorkerMemory {
  static constexpr std::size_t int_lists = 12;
  std::span<std::int32_t> ints;  ///< That many lists, each as long as `pairs`.
  std::span<std::uint64_t> pairs;
  std::span<std::uint16_t> image;

  template <class T = std::int32_t>
  [[nodiscard]] T* list(std::size_t index) const {
    return reinterpret_cast<T*>(&ints[index * pairs.size() + width]);
  }
};

/// One thread's passes over a segment.
class Worker {
 public:
  Worker(const WorkerMemory& memory, Thresholds thresholds, const Staging& staging)
      : keys_(memory.list(0)),
        signals_(memory.list(1)),
        parents_(memory.list(2)),
        runs_(memory.list(3)),
        run_keys_(memory.list(4)),
        roots_(memory.list(5)),
        sort_keys_(memory.list(6)),
        ranks_(memory.list(7)),
        work_(memory.list(8)),
        sums_{memory.list<std::uint32_t>(9), memory.list<std::uint32_t>(10), memory.list(11)},
        pairs_(memory.pairs.data()),
        labeller_({memory.image.data(), keys_, parents_, work_, roots_}),
        thresholds_(thresholds),
        staging_(staging) {
    keys_[-1] = -1;
  }

  template <class Source>
  void process(const Source& source, int index) {
    const Segment segment = source.segment(index);
    tallies_ = staging_.tallies_of(segment.event).data();
    first_slot_ = segment.first_slot;
    size_ = load_digis(source, index, segment, {keys_, signals_, work_});
    if (size_ == 0) return;
    link();
    // A cluster has about four digis.
    lanes::prefetch(staging_.clusters.subspan(first_slot_, size_ / 3));
    sum_clusters({keys_, signals_, work_}, size_, labeller_, parents_, sums_);
    const int clusters = stage_clusters();
    if (!staging_.digis.empty()) stage_digis(clusters);
  }

 private:
  void link() {
    if (size_ <= LaneLabeller::most_image_digis && find_modules() && labeller_.link_unsorted(runs())) return;
    // Rare: a huge segment, a module whose words are scattered, or duplicates.
    sort_and_drop_duplicates();
    find_modules();
    labeller_.link_sorted(size_);
  }

  [[nodiscard]] std::span<const std::int32_t> runs() const { return {runs_, static_cast<std::size_t>(run_count_) + 1}; }

  /// Finds the runs of digis of one module. False if a module has more than one.
  bool find_modules() {
    const int size = size_;
    int count = 0;
    for (int i = 0; i < size; i += width) {
      const Ints index = lanes::count_from(i);
      const Ints key = lanes::load(keys_ + i);
      const Ints starts = module_of(key ^ lanes::load(keys_ + i - 1)) != 0;
      lanes::store(run_keys_ + i, key_in_run(key, count - 1 - lanes::running_sum(starts)));
      count = lanes::append(runs_, count, index, lanes::bits(starts & (index < size)));
    }
    runs_[count] = size;
    run_count_ = count;
    bool repeated = false;
    for (int run = 0; run < count; ++run) {
      const int module = module_of(keys_[runs_[run]]);
      repeated |= std::exchange(seen_[module], true);
      __builtin_prefetch(tallies_ + module);
    }
    for (int run = 0; run < count; ++run) seen_[module_of(keys_[runs_[run]])] = false;
    return !repeated;
  }

  void sort_and_drop_duplicates() {
    for (int i = 0; i < size_; ++i) pairs_[i] = sortable({keys_[i], signals_[i]});
    std::sort(pairs_, pairs_ + size_);
    const auto key_at = [&](int i) { return i >= 0 && i < size_ ? digi_of(pairs_[i]).key : -1; };
    int kept = 0;
    for (int i = 0; i < size_; ++i) {
      if (key_at(i) == key_at(i - 1) || key_at(i) == key_at(i + 1)) {
        ++tallies_[module_of(key_at(i))].duplicates;
      } else {
        keys_[kept] = key_at(i);
        signals_[kept++] = digi_of(pairs_[i]).signal;
      }
    }
    size_ = kept;
  }

  /// Returns the number that pass the cut, and leaves their roots and ranks.
  int stage_clusters() {
    using namespace lanes;
    const int size = size_;
    const Thresholds thresholds = thresholds_;
    // For each vector: the clusters kept before it, and the lanes that hold its own.
    std::uint64_t* kept_by_vector = pairs_;
    int kept = 0;
    for (int i = 0; i <= size; i += width) {
      const Ints index = count_from(i);
      const Ints passes = at_least_unsigned(load(sums_.charges + i), thresholds.of_key(load(keys_ + i)));
      const unsigned chosen = bits((load(parents_ + i) == index) & passes & (index < size));
      kept_by_vector[static_cast<unsigned>(i) / width] = static_cast<std::uint64_t>(kept) << 32U | chosen;
      append(roots_, kept, index, chosen);
      kept = append(sort_keys_, kept, load(run_keys_ + i), chosen);
    }
    std::int32_t* starts = work_;
    for (int run = 0, count = run_count_; run <= count; ++run) {
      const auto digi = static_cast<unsigned>(runs_[run]);
      const std::uint64_t vector = kept_by_vector[digi / width];
      starts[run] = static_cast<int>(vector >> 32U) + std::popcount(vector & ((1U << digi % width) - 1));
    }
    const std::uint32_t first = first_slot_;
    for (int run = 0, count = run_count_; run < count; ++run) {
      ModuleTally& tally = tallies_[module_of(keys_[runs_[run]])];
      tally = {first + starts[run], first + starts[run + 1], first + runs_[run], first + runs_[run + 1],
               tally.duplicates};
    }

    rank_within_runs(sort_keys_, kept, starts, ranks_);
    const auto staged = staging_.clusters.subspan(first, kept);
    for (int k = 0; k < kept; ++k) {
      const int root = roots_[k];
      staged[ranks_[k]] = {sums_.charges[root], sums_.sizes[root], sums_.boxes[root], keys_[root]};
    }
    return kept;
  }

  void stage_digis(int clusters) {
    std::int32_t* cluster_of_root = work_;
    std::fill_n(cluster_of_root, size_, no_cluster);
    for (int k = 0; k < clusters; ++k) cluster_of_root[roots_[k]] = static_cast<std::int32_t>(first_slot_) + ranks_[k];
    rank_within_runs(run_keys_, size_, runs_, ranks_);
    const auto staged = staging_.digis.subspan(first_slot_, size_);
    for (int i = 0; i < size_; ++i)
      staged[ranks_[i]] = {{keys_[i], signals_[i]}, cluster_of_root[labeller_.root_of(i)]};
  }

  std::int32_t* keys_;
  std::int32_t* signals_;
  std::int32_t* parents_;
  std::int32_t* runs_;
  std::int32_t* run_keys_;
  // These four also lend their room to passes that come before their own.
  std::int32_t* roots_;
  std::int32_t* sort_keys_;
  std::int32_t* ranks_;
  std::int32_t* work_;
  ClusterSums sums_;
  std::uint64_t* pairs_;
  std::array<bool, module_count> seen_{};
  LaneLabeller labeller_;
  Thresholds thresholds_;
  Staging staging_;

  // The current segment.
  ModuleTally* tallies_ = nullptr;
  std::uint32_t first_slot_ = 0;
  int size_ = 0;
  int run_count_ = 0;
};

constexpr std::size_t task_events = 16;

/// The n-th segment of each of a few events: as a rule the same FED, whose gains then stay in the cache.
struct Task {
  std::array<int, task_events> segments{};
  std::size_t size = 0;
};

/// Works through one task while it fetches what the next step will need.
template <class Source>
void work_on(const Task& task, const Task& next, const Source& source, Worker& worker) {
  constexpr std::size_t least_to_share_gains = 4;
  for (std::size_t k = 0; k < task.size; ++k) {
    if (k + 1 < task.size || next.size > 0) {
      const Segment coming = source.segment(k + 1 < task.size ? task.segments[k + 1] : next.segments[0]);
      prefetch_input(source, coming);
    }
    if (next.size >= least_to_share_gains) prefetch_conditions(source, next.segments[0], k, task.size);
    worker.process(source, task.segments[k]);
  }
}

template <class Source>
class TaskGrid {
 public:
  explicit TaskGrid(const Source& source) : source_(source) {
    for (std::size_t event = 0; event < source.events(); ++event) {
      places_ = std::max(places_, source.first_segment(event + 1) - source.first_segment(event));
    }
  }

  [[nodiscard]] std::size_t size() const { return places_ * ((source_.events() + task_events - 1) / task_events); }

  /// None for a number past the last task.
  [[nodiscard]] Task at(std::size_t number) const {
    Task task;
    const std::size_t first = number / places_ * task_events;
    for (std::size_t event = first; event < std::min(first + task_events, source_.events()); ++event) {
      const std::size_t index = source_.first_segment(event) + number % places_;
      if (index < source_.first_segment(event + 1)) task.segments[task.size++] = static_cast<int>(index);
    }
    return task;
  }

 private:
  const Source& source_;
  std::size_t places_ = 0;
};

}  // namespace

template <class Source>
void cluster_in_lanes(const ExecSpace& exec, const Source& source, Thresholds thresholds, const Staging& staging,
                      Workspace& workspace) {
  if constexpr (on_gpu) {
    throw std::logic_error("the lane schedule runs on CPUs only");
  } else {
    const TaskGrid<Source> tasks(source);
    const std::size_t workers = std::min<std::size_t>(exec.concurrency(), tasks.size());
    // A vector's room before each list and two after it, in whole cache lines.
    const std::size_t length =
        round_up<std::size_t>(source.largest_segment() + 3 * std::size_t{width} + LaneLabeller::step, 16);
    const auto ints = workspace.take<std::int32_t>(workers * WorkerMemory::int_lists * length);
    const auto pairs = workspace.take<std::uint64_t>(workers * length);
    const auto images = workspace.take<std::uint16_t>(workers * LaneLabeller::image_cells);
    const auto share = [&](auto all, std::size_t w) {
      return all.subspan(w * all.size() / workers, all.size() / workers);
    };
    // Which thread takes a segment changes nothing in its result.
    std::atomic<std::size_t> unclaimed = 0;
    Kokkos::parallel_for("fedreco::pixel::cluster::lanes", range(exec, workers), [&](int w) {
      Worker worker({share(ints, w), share(pairs, w), share(images, w)}, thresholds, staging);
      for (std::size_t number = unclaimed++; number < tasks.size();) {
        const Task task = tasks.at(std::exchange(number, unclaimed++));
        work_on(task, tasks.at(number), source, worker);
      }
    });
    exec.fence("fedreco::pixel::cluster::lanes");
  }
}

template void cluster_in_lanes(const ExecSpace&, const RawSource&, Thresholds, const Staging&, Workspace&);
template void cluster_in_lanes(const ExecSpace&, const DigiSource&, Thresholds, const Staging&, Workspace&);

}  // namespace fedreco::pixel
