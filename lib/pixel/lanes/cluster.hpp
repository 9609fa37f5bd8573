#pragma once

// The lane schedule. One thread runs all the passes over a segment, while that segment is in its cache.

#include <array>
#include <atomic>

#include "pixel/lanes/clusterer.hpp"

namespace fedreco::pixel {

/// The n-th segment of each of a few events. These are usually of the same FED, whose gains then stay in the cache.
struct SegmentGroup {
  static constexpr std::size_t max_size = 16;

  std::array<int, max_size> segments{};
  std::size_t size = 0;
};

/// Processes the segments of a group. Meanwhile it prefetches the next segment, and the gains of the next group.
template <class Source>
void process_group(const SegmentGroup& group, const SegmentGroup& next, const Source& source,
                   LaneClusterer& clusterer) {
  constexpr std::size_t min_size_to_share_gains = 4;
  for (std::size_t k = 0; k < group.size; ++k) {
    if (k + 1 < group.size || next.size > 0) {
      const Segment coming = source.segment(k + 1 < group.size ? group.segments[k + 1] : next.segments[0]);
      prefetch_input(source, coming);
    }
    if (next.size >= min_size_to_share_gains) prefetch_conditions(source, next.segments[0], k, group.size);
    clusterer.process(source, group.segments[k]);
  }
}

template <class Source>
class SegmentGroups {
 public:
  explicit SegmentGroups(const Source& source) : source_(source) {
    for (int event = 0; event < static_cast<int>(source.events()); ++event) {
      most_per_event_ = std::max(most_per_event_, source.first_segment(event + 1) - source.first_segment(event));
    }
  }

  [[nodiscard]] std::size_t size() const {
    return most_per_event_ * ((source_.events() + SegmentGroup::max_size - 1) / SegmentGroup::max_size);
  }

  /// The group is empty if `number` is past the last one.
  [[nodiscard]] SegmentGroup at(std::size_t number) const {
    SegmentGroup group;
    const std::size_t first = number / most_per_event_ * SegmentGroup::max_size;
    for (std::size_t event = first; event < std::min(first + SegmentGroup::max_size, source_.events()); ++event) {
      const std::size_t index = source_.first_segment(event) + number % most_per_event_;
      if (index < source_.first_segment(event + 1)) group.segments[group.size++] = static_cast<int>(index);
    }
    return group;
  }

 private:
  const Source& source_;
  std::size_t most_per_event_ = 0;
};

template <class Source>
void cluster_in_lanes(const ExecSpace& exec, const Source& source, Clustering clustering, const Staging& staging,
                      Workspace& workspace) {
  const SegmentGroups<Source> groups(source);
  const std::size_t threads = std::min<std::size_t>(exec.concurrency(), groups.size());
  // Each list has one spare vector before it and two after it, and fills whole cache lines.
  const auto length =
      round_up<std::size_t>(source.largest_segment() + 3 * std::size_t{lanes::width} + LaneLabeller::step, 16);
  const auto ints = workspace.take<std::int32_t>(threads * LaneMemory::int_lists * length);
  const auto pairs = workspace.take<std::uint64_t>(threads * length);
  const auto images = workspace.take<std::uint16_t>(threads * LaneLabeller::image_cells);
  const auto share = [&](const auto& all, std::size_t thread) {
    return span_of(all, thread * all.size() / threads, all.size() / threads);
  };
  // A segment's result does not depend on which thread takes it.
  std::atomic<std::size_t> unclaimed = 0;
  launch("fedreco::pixel::cluster::lanes", range(exec, threads), [&](int thread) {
    LaneClusterer clusterer({share(ints, thread), share(pairs, thread), share(images, thread)}, clustering, staging);
    for (std::size_t number = unclaimed++; number < groups.size();) {
      const SegmentGroup group = groups.at(std::exchange(number, unclaimed++));
      process_group(group, groups.at(number), source, clusterer);
    }
  });
  wait_for("fedreco::pixel::cluster::lanes", exec);
}

}  // namespace fedreco::pixel
