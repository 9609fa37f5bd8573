// The lane schedule: a thread takes a segment through all of its passes while it is in the cache.

#include <array>
#include <atomic>
#include <stdexcept>

#include "pixel/lanes/clusterer.hpp"

namespace fedreco::pixel {
namespace {

constexpr std::size_t task_events = 16;

/// The n-th segment of each of a few events: as a rule the same FED, whose gains then stay in the cache.
struct Task {
  std::array<int, task_events> segments{};
  std::size_t size = 0;
};

/// Works through one task while it fetches what the next step will need.
template <class Source>
void work_on(const Task& task, const Task& next, const Source& source, LaneClusterer& worker) {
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
void cluster_in_lanes(const ExecSpace& exec, const Source& source, Clustering clustering, const Staging& staging,
                      Workspace& workspace) {
  if constexpr (on_gpu) {
    throw std::logic_error("the lane schedule runs on CPUs only");
  } else {
    const TaskGrid<Source> tasks(source);
    const std::size_t workers = std::min<std::size_t>(exec.concurrency(), tasks.size());
    // A vector's room before each list and two after it, in whole cache lines.
    const auto length =
        round_up<std::size_t>(source.largest_segment() + 3 * std::size_t{lanes::width} + LaneLabeller::step, 16);
    const auto ints = workspace.take<std::int32_t>(workers * LaneMemory::int_lists * length);
    const auto pairs = workspace.take<std::uint64_t>(workers * length);
    const auto images = workspace.take<std::uint16_t>(workers * LaneLabeller::image_cells);
    const auto share = [&](auto all, std::size_t w) {
      return all.subspan(w * all.size() / workers, all.size() / workers);
    };
    // Which thread takes a segment changes nothing in its result.
    std::atomic<std::size_t> unclaimed = 0;
    launch("fedreco::pixel::cluster::lanes", range(exec, workers), [&](int w) {
      LaneClusterer worker({share(ints, w), share(pairs, w), share(images, w)}, clustering, staging);
      for (std::size_t number = unclaimed++; number < tasks.size();) {
        const Task task = tasks.at(std::exchange(number, unclaimed++));
        work_on(task, tasks.at(number), source, worker);
      }
    });
    wait_for("fedreco::pixel::cluster::lanes", exec);
  }
}

template void cluster_in_lanes(const ExecSpace&, const RawSource&, Clustering, const Staging&, Workspace&);
template void cluster_in_lanes(const ExecSpace&, const DigiSource&, Clustering, const Staging&, Workspace&);

}  // namespace fedreco::pixel
