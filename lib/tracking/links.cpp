#include "tracking/links.hpp"

#include <atomic>
#include <limits>
#include <stdexcept>

#include "core/algorithms/radix_sort.hpp"
#include "core/algorithms/scan.hpp"
#include "tracking/lanes/links.hpp"
#include "tracking/launch.hpp"
#include "tracking/link_warps.hpp"

namespace fedreco::tracking {
namespace {

/// The rows are read out of order, which a CPU's own prefetcher cannot follow.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_rows([[maybe_unused]] const Hits& hits, [[maybe_unused]] int first,
                                               [[maybe_unused]] int count) {
#ifndef FEDRECO_ON_DEVICE
  for (const auto& column : {hits.x, hits.y, hits.z, hits.err_x, hits.err_y})
    lanes::prefetch(span_of(column, first, count));
  lanes::prefetch(span_of(hits.module, first, count));
  lanes::prefetch(span_of(hits.size_y, first, count));
#endif
}

/// Sorts the hits by azimuth bin, with a team for each layer of each event.
Nodes make_nodes(const ExecSpace& exec, const HitsOfEvents& chosen, const DeviceSetup& setup, Workspace& workspace) {
  const Hits hits = chosen.block;
  const DeviceView<const std::int64_t> offsets = chosen.offsets;
  const std::size_t count = chosen.count;
  const std::size_t layers = chosen.events() * layer_count;
  const auto padded = [&] { return workspace.take<float>(count + Nodes::padding); };
  const Nodes nodes{padded(),
                    padded(),
                    padded(),
                    padded(),
                    workspace.take<NodeHit<float>>(count),
                    workspace.take<std::int32_t>(layers * Nodes::bins + 1)};
  const auto order = workspace.take<std::int32_t>(count);
  const auto spare = workspace.take<std::int32_t>(count);
  launch(
      "fedreco::tracking::links::sort_hits", with_radix_scratch(workspace.teams(exec, layers, gpu_team)),
      KOKKOS_LAMBDA(const Team& team) {
        const int event = team.league_rank() / layer_count;
        const int layer = team.league_rank() % layer_count;
        const auto first_hit = [&](int module) {
          return first_not_before(static_cast<int>(offsets(event)), static_cast<int>(offsets(event + 1)),
                                  [&](int hit) { return hits.module(hit) < module; });
        };
        const int first_row = first_hit(setup->layout.first_modules[layer]);
        const int size = first_hit(setup->layout.first_modules[layer + 1]) - first_row;
        const int begin = first_row - static_cast<int>(offsets(0));
        const int end = begin + size;
        prefetch_rows(hits, first_row, size);
        const std::span<const std::uint32_t> bin_ends = radix_sort<1, std::int16_t>(
            team, span_of(hits.iphi, first_row, size), span_of(order, begin, size), span_of(spare, begin, size));
        const bool distrusts_odd_ladders = layer == 0 && !setup->config.doublets.ideal_conditions;
        team_for(team, begin, end, [&](int node) {
          const int row = order(node) + first_row;
          const NodeHit<float> hit{{hits.x(row), hits.y(row)}, hits.z(row), layer, hits.err_x(row), hits.err_y(row),
                                   hits.module(row),           row};
          const int size_y =
              distrusts_odd_ladders && hit.module / pixel::ladder_modules % 2 == 1 ? 0 : hits.size_y(row);
          store_wide(nodes.hit(node), hit);
          nodes.r(node) = lanes::sqrt(hit.xy.norm2());
          nodes.z(node) = hit.z;
          nodes.phi(node) = hits.iphi(row);
          constexpr int not_a_number = 0x7FC00000;
          nodes.size(node) = lanes::with_bits<float>(
              choose(size_y > 0, lanes::with_bits<int>(static_cast<float>(size_y)), not_a_number));
        });
        const bool is_last = team.league_rank() + 1 == team.league_size();
        team_for(team, 0, Nodes::bins + (is_last ? 1 : 0), [&](int bin) {
          const int edge = bin * Nodes::bin_width - Nodes::turn / 2;
          const auto is_before = [&](int node) { return nodes.phi(node) < static_cast<float>(edge); };
          nodes.bin_starts(Nodes::first_bin(event, layer) + bin) = bin == 0 ? begin
                                                                   : bin_ends.empty()
                                                                       ? first_not_before(begin, end, is_before)
                                                                       : begin + static_cast<int>(bin_ends[bin - 1]);
        });
      });
  return nodes;
}

/// What both schedules' searches start from.
struct Search {
  Nodes nodes;
  DeviceSetup setup;
  Budget budget;
  DeviceView<std::int32_t> counts;  ///< The number of links of each middle node, initially zero.

  [[nodiscard]] std::size_t events() const { return budget.spent.size(); }
};

/// Runs before the search of either schedule, so an event with too many pairs of hits is never searched.
void pay_for_pairs(const ExecSpace& exec, const Search& search) {
  launch(
      "fedreco::tracking::links::count_pairs", range(exec, search.events() * layer_count), KOKKOS_LAMBDA(int i) {
        const int event = i / layer_count;
        for (const PairCuts& cuts : search.setup->layers[i % layer_count].inward)
          static_cast<void>(search.budget.pay_tests(event, count_pairs(search.nodes, event, cuts)));
      });
}

Offsets<std::int64_t> place_links(const ExecSpace& exec, const Search& search, Workspace& workspace) {
  launch(
      "fedreco::tracking::links::drop_given_up", workspace.teams(exec, search.events(), gpu_team),
      KOKKOS_LAMBDA(const Team& team) {
        if (!search.budget.is_exceeded(team.league_rank())) return;
        const IndexRange all = search.nodes.of_event(team.league_rank());
        team_for(team, all.begin, all.end, [&](int node) { search.counts(node) = 0; });
      });
  const DeviceView<const std::int32_t> counts = search.counts;
  return scan_counts<std::int64_t>(
      "fedreco::tracking::links::place", exec, counts.size(), KOKKOS_LAMBDA(int node) { return counts(node); },
      workspace);
}

DeviceView<Link> take_links(std::int64_t count, Workspace& workspace) {
  return slice(workspace.take<Link>(checked_count(count) + Link::padding), 0, count);
}

/// The team schedule: a warp for each run of nodes. A run is searched a second time only if its links did not fit
/// its part of the staging buffer.
LinkedNodes link_in_warps(const ExecSpace& exec, const Search& search, Workspace& workspace) {
  constexpr std::size_t room = std::size_t{4} * WarpSearch::run_length;
  const Nodes nodes = search.nodes;
  const DeviceView<std::int32_t> counts = search.counts;
  const auto hits = workspace.take<PolarHit<float>>(counts.size());
  launch(
      "fedreco::tracking::links::join_columns", range(exec, hits.size()),
      KOKKOS_LAMBDA(int node) { store_wide(hits(node), nodes.polar_hit(node)); });
  const WarpSearch shared{nodes, hits, search.setup, search.budget,
                          static_cast<int>(workspace.scratch_limit(sizeof(SearchScratch)) / sizeof(Link))};
  const std::size_t runs = (counts.size() + WarpSearch::run_length - 1) / WarpSearch::run_length;
  const auto staging = workspace.take<Link>(room * runs);
  const auto found = workspace.take<std::int64_t>(runs);
  launch_warps<SearchScratch>(
      "fedreco::tracking::links::search_in_warps", exec, runs, workspace, KOKKOS_LAMBDA(const Warp& warp) {
        const std::int64_t count =
            RunSearch<false>(shared, warp.scratch<SearchScratch>(), span_of(staging, room * warp.index(), room), counts)
                .run(shared.run(warp.index()));
        if (Warp::lane() == 0) found(warp.index()) = count;
      });
  const Offsets<std::int64_t> places = place_links(exec, search, workspace);
  const auto links = take_links(places.total, workspace);
  launch_warps<SearchScratch>(
      "fedreco::tracking::links::fill_in_warps", exec, runs, workspace, KOKKOS_LAMBDA(const Warp& warp) {
        const IndexRange run = shared.run(warp.index());
        const auto own = span_of(links, places.starts(run.begin), places.starts(run.end) - places.starts(run.begin));
        // If the run keeps fewer links than it found, one of its events was given up.
        if (own.size() <= room && static_cast<std::int64_t>(own.size()) == found(warp.index())) {
          for (std::size_t i = Warp::lane(); i < own.size(); i += Warp::width)
            store_wide(own[i], load_wide(staging(room * warp.index() + i)));
        } else if (!own.empty()) {
          RunSearch<true>(shared, warp.scratch<SearchScratch>(), own, counts).run(run);
        }
      });
  return {nodes, links, places.starts};
}

/// The lane schedule: a thread for each event. An event is searched a second time only if its links did not fit its
/// part of the staging buffer.
template <bool OnGpu>
LinkedNodes link_in_lanes(const ExecSpace& exec, const Search& search, Workspace& workspace) {
  if constexpr (OnGpu) {
    throw std::logic_error("the lane schedule runs on CPUs only");
  } else {
    constexpr std::size_t room_per_node = 2;
    wait_for("fedreco::tracking::links::lanes", exec);
    const int events = static_cast<int>(search.events());
    int most_nodes = 0;
    for (int event = 0; event < events; ++event) most_nodes = std::max(most_nodes, search.nodes.of_event(event).size());
    const std::size_t length = SearchMemory::size_for(most_nodes);
    const std::size_t workers = std::min(exec.concurrency(), events);
    const auto memory = workspace.take<std::int32_t>(workers * length);
    const auto staging = workspace.take<Link>(room_per_node * search.counts.size());
    const auto for_each_event = [&](const char* label, auto work) {
      // An event's result does not depend on which thread takes it.
      std::atomic<int> unclaimed = 0;
      launch(label, range(exec, workers), [&](int worker) {
        for (int event = unclaimed++; event < events; event = unclaimed++) {
          const IndexRange all = search.nodes.of_event(event);
          work(event, SearchMemory{span_of(memory, worker * length, length)},
               span_of(staging, room_per_node * all.begin, room_per_node * (all.size())));
        }
      });
      wait_for(label, exec);
    };

    for_each_event("fedreco::tracking::links::search_in_lanes", [&](int event, SearchMemory own_memory, auto room) {
      Cost& spent = search.budget.spent(event);
      spent = search_in_lanes(search.nodes, *search.setup, event, spent.tests, own_memory, room, search.counts);
    });
    const Offsets<std::int64_t> places = place_links(exec, search, workspace);
    const auto links = take_links(places.total, workspace);
    for_each_event("fedreco::tracking::links::fill_in_lanes", [&](int event, SearchMemory own_memory, auto room) {
      const IndexRange all = search.nodes.of_event(event);
      const auto own = span_of(links, places.starts(all.begin), places.starts(all.end) - places.starts(all.begin));
      if (own.size() <= room.size()) {
        std::copy_n(room.begin(), own.size(), own.begin());
      } else {
        search_in_lanes(search.nodes, *search.setup, event, 0, own_memory, own, search.counts);
      }
    });
    return {search.nodes, links, places.starts};
  }
}

}  // namespace

std::size_t checked_count(std::int64_t count) {
  if (count < std::numeric_limits<std::int32_t>::max() / 2) return static_cast<std::size_t>(count);
  throw std::length_error("a block has over 2^30 links or track candidates: use fewer --block-events");
}

LinkedNodes find_links(const ExecSpace& exec, const HitsOfEvents& hits, const DeviceSetup& setup, const Budget& budget,
                       Workspace& workspace) {
  const Search search{make_nodes(exec, hits, setup, workspace), setup, budget,
                      take_zeroed<std::int32_t>("fedreco::tracking::links::clear_counts", exec, hits.count, workspace)};
  pay_for_pairs(exec, search);
  return workspace.schedule() == Schedule::lanes ? link_in_lanes<on_gpu>(exec, search, workspace)
                                                 : link_in_warps(exec, search, workspace);
}

}  // namespace fedreco::tracking
