#include "tracking/links.hpp"

#include <atomic>
#include <limits>
#include <stdexcept>

#include "core/radix_sort.hpp"
#include "core/scan.hpp"
#include "tracking/launch.hpp"
#include "tracking/link_lanes.hpp"

namespace fedreco::tracking {
namespace {

/// A team for each layer of each event.
Nodes make_nodes(const ExecSpace& exec, const Hits& hits, const Setup* setup, Workspace& workspace) {
  const std::size_t count = hits.module.size();
  const std::size_t layers = (hits.offsets.size() - 1) * layer_count;
  const auto padded = [&] { return workspace.take<float>(count + Nodes::padding); };
  const Nodes nodes{padded(),
                    padded(),
                    padded(),
                    padded(),
                    workspace.take<Vec2<float>>(count),
                    workspace.take<std::uint8_t>(count),
                    workspace.take<std::int32_t>(count),
                    workspace.take<std::int32_t>(layers * Nodes::bins + 1)};
  const auto spare = workspace.take<std::int32_t>(count);
  Kokkos::parallel_for(
      "fedreco::tracking::links::sort_hits", light(with_radix_scratch(workspace.teams(exec, layers, gpu_team))),
      KOKKOS_LAMBDA(const Team& team) {
        const int event = team.league_rank() / layer_count;
        const int layer = team.league_rank() % layer_count;
        const auto first_hit = [&](int module) {
          return first_not_before(static_cast<int>(hits.offsets[event]), static_cast<int>(hits.offsets[event + 1]),
                                  [&](int hit) { return hits.module[hit] < module; });
        };
        const int begin = first_hit(first_module(layer));
        const int end = first_hit(first_module(layer + 1));
        radix_sort<1, std::int16_t>(team, hits.iphi.subspan(begin, end - begin), nodes.hit.subspan(begin, end - begin),
                                    spare.subspan(begin, end - begin));
        const bool distrusts_odd_ladders = layer == 0 && !setup->config.doublets.ideal_conditions;
        team_for(team, begin, end, [&](int node) {
          const int hit = nodes.hit[node] += begin;
          const Vec2<float> xy{hits.x[hit], hits.y[hit]};
          const bool size_unknown =
              hits.size_y[hit] <= 0 || (distrusts_odd_ladders && hits.module[hit] / ladder_modules % 2 == 1);
          nodes.xy[node] = xy;
          nodes.z[node] = hits.z[hit];
          nodes.phi[node] = hits.iphi[hit];
          nodes.size[node] =
              size_unknown ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(hits.size_y[hit]);
        });
        // Apart, so that a CPU's compiler makes vector loops of them.
        team_for(team, begin, end, [&](int node) { nodes.r[node] = lanes::sqrt(nodes.xy[node].norm2()); });
        team_for(team, begin, end,
                 [layers = nodes.layer, layer](int node) { layers[node] = static_cast<std::uint8_t>(layer); });
        const bool is_last = team.league_rank() + 1 == team.league_size();
        team_for(team, 0, Nodes::bins + (is_last ? 1 : 0), [&](int bin) {
          const int edge = bin * Nodes::bin_width - Nodes::turn / 2;
          nodes.bin_starts[Nodes::first_bin(event, layer) + bin] =
              first_not_before(begin, end, [&](int node) { return nodes.phi[node] < static_cast<float>(edge); });
        });
      });
  return nodes;
}

/// What both schedules' searches start from.
struct Search {
  Nodes nodes;
  const Setup* setup;
  Budget budget;
  std::span<std::int32_t> counts;  ///< Of links, by middle node. They start at zero.

  [[nodiscard]] std::size_t events() const { return budget.spent.size(); }
};

Offsets<std::int64_t> place_links(const ExecSpace& exec, const Search& search, Workspace& workspace) {
  Kokkos::parallel_for(
      "fedreco::tracking::links::drop_given_up", light(workspace.teams(exec, search.events(), gpu_team)),
      KOKKOS_LAMBDA(const Team& team) {
        if (!search.budget.is_exceeded(team.league_rank())) return;
        const Stretch all = search.nodes.of_event(team.league_rank());
        team_for(team, all.begin, all.end, [&](int node) { search.counts[node] = 0; });
      });
  const std::span<const std::int32_t> counts = search.counts;
  return scan_counts<std::int64_t>(
      "fedreco::tracking::links::place", exec, counts.size(), KOKKOS_LAMBDA(int node) { return counts[node]; },
      workspace);
}

/// The team schedule: a thread for each middle node. It keeps no lists, and tests a doublet again where it needs it.
struct MiddleNode {
  const Search& search;
  int event;
  int node;

  [[nodiscard]] KOKKOS_FUNCTION const MiddleLayer& layer() const {
    return search.setup->layers[search.nodes.layer[node]];
  }

  /// Calls `visit(partner)` for the partners that pass `is_wanted`. Returns the number of nodes in their windows.
  template <bool Outward, class IsWanted, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION int for_each_partner(IsWanted is_wanted, Visit visit) const {
    const Nodes& nodes = search.nodes;
    const Spot<float> spot = nodes.spot(node);
    int seen = 0;
    for (const PairCuts& cuts : Outward ? layer().outward : layer().inward) {
      if (Outward && !may_be_inner(cuts, spot)) continue;
      nodes.for_window(event, Outward ? cuts.layers.outer : cuts.layers.inner, spot, cuts.max_dphi,
                       [&](Stretch stretch, const Spot<float>& centre) {
                         seen += stretch.size();
                         for (int other = stretch.begin; other < stretch.end; ++other) {
                           if (!is_wanted(other)) continue;
                           const Spot<float> partner = nodes.spot(other);
                           if (Outward ? fit_together(cuts, centre, partner)
                                       : may_be_inner(cuts, partner) && fit_together(cuts, partner, centre))
                             visit(other);
                         }
                       });
    }
    return seen;
  }

  /// False if there can be no link.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool pay_for_search() const {
    std::uint64_t outers = 0;
    bool has_inner = false;
    const std::uint64_t outward = for_each_partner<true>([](int) { return true; }, [&](int) { ++outers; });
    const std::uint64_t inward =
        outers == 0 ? 0 : for_each_partner<false>([&](int) { return !has_inner; }, [&](int) { has_inner = true; });
    return search.budget.pay_tests(event, outward + inward + (has_inner ? inward * outers : 0)) && has_inner;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_link(Visit visit) const {
    const Nodes& nodes = search.nodes;
    const float r = nodes.r[node];
    const float z = nodes.z[node];
    const float max_kink2 = layer().max_kink2;
    for_each_partner<true>([](int) { return true; },
                           [&](int outer) {
                             const float outer_r = nodes.r[outer] - r;
                             const float outer_z = nodes.z[outer] - z;
                             const auto lines_up = [&](int inner) {
                               return is_straight(nodes.r[inner] - r, nodes.z[inner] - z, outer_r, outer_z, max_kink2);
                             };
                             for_each_partner<false>(lines_up, [&](int inner) {
                               if (nodes.point_at_beam<float>(&inner, &node, &outer, search.setup->config.links)) {
                                 visit(Link{inner, node, outer, event});
                               }
                             });
                           });
  }
};

template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void for_each_middle_node(const Team& team, const Search& search, Visit visit) {
  const int event = team.league_rank() / layer_count;
  const int layer = team.league_rank() % layer_count;
  if (!search.setup->layers[layer].has_links()) return;
  const Stretch middles = search.nodes.of_layer(event, layer);
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, middles.begin, middles.end), [&](int node) {
    visit(MiddleNode{search, event, node});
  });
}

LinkedNodes link_in_teams(const ExecSpace& exec, const Search& search, Workspace& workspace) {
  const auto policy = light(workspace.teams(exec, search.events() * layer_count, 2 * gpu_team));
  Kokkos::parallel_for(
      "fedreco::tracking::links::count_in_teams", policy, KOKKOS_LAMBDA(const Team& team) {
        for_each_middle_node(team, search, [&](const MiddleNode& middle) {
          if (search.budget.is_exceeded(middle.event) || !middle.pay_for_search()) return;
          std::uint64_t count = 0;
          middle.for_each_link([&](const Link&) { ++count; });
          search.counts[middle.node] = static_cast<std::int32_t>(count);
          search.budget.add_records(middle.event, count);
        });
      });
  const Offsets<std::int64_t> places = place_links(exec, search, workspace);
  const auto links = workspace.take<Link>(checked_count(places.total));
  Kokkos::parallel_for(
      "fedreco::tracking::links::fill_in_teams", policy, KOKKOS_LAMBDA(const Team& team) {
        for_each_middle_node(team, search, [&](const MiddleNode& middle) {
          std::int64_t place = places.starts[middle.node];
          if (search.counts[middle.node] > 0) middle.for_each_link([&](const Link& link) { links[place++] = link; });
        });
      });
  return {search.nodes, links, places.starts};
}

/// The lane schedule: a thread for each event. It searches once, and again only if the links outgrew their first room.
template <bool OnGpu>
LinkedNodes link_in_lanes(const ExecSpace& exec, const Search& search, Workspace& workspace) {
  if constexpr (OnGpu) {
    throw std::logic_error("the lane schedule runs on CPUs only");
  } else {
    constexpr std::size_t room_per_node = 2;
    exec.fence("fedreco::tracking::links::lanes");
    const int events = static_cast<int>(search.events());
    int most_nodes = 0;
    for (int event = 0; event < events; ++event) most_nodes = std::max(most_nodes, search.nodes.of_event(event).size());
    const std::size_t length = SearchMemory::size_for(most_nodes);
    const std::size_t workers = std::min(exec.concurrency(), events);
    const auto memory = workspace.take<std::int32_t>(workers * length);
    const auto staging = workspace.take<Link>(room_per_node * search.counts.size());
    const auto for_each_event = [&](const char* label, auto work) {
      // Which thread takes an event changes nothing in its result.
      std::atomic<int> unclaimed = 0;
      Kokkos::parallel_for(label, range(exec, workers), [&](int worker) {
        for (int event = unclaimed++; event < events; event = unclaimed++) {
          const Stretch all = search.nodes.of_event(event);
          work(event, SearchMemory{memory.subspan(worker * length, length)},
               staging.subspan(room_per_node * all.begin, room_per_node * (all.size())));
        }
      });
      exec.fence(label);
    };

    for_each_event("fedreco::tracking::links::search_in_lanes", [&](int event, SearchMemory own_memory, auto room) {
      search.budget.spent[event] = search_in_lanes(search.nodes, *search.setup, event, own_memory, room, search.counts);
    });
    const Offsets<std::int64_t> places = place_links(exec, search, workspace);
    const auto links = workspace.take<Link>(checked_count(places.total));
    for_each_event("fedreco::tracking::links::fill_in_lanes", [&](int event, SearchMemory own_memory, auto room) {
      const Stretch all = search.nodes.of_event(event);
      const auto own = links.subspan(places.starts[all.begin], places.starts[all.end] - places.starts[all.begin]);
      if (own.size() <= room.size()) {
        std::copy_n(room.begin(), own.size(), own.begin());
      } else {
        search_in_lanes(search.nodes, *search.setup, event, own_memory, own, search.counts);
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

LinkedNodes find_links(const ExecSpace& exec, const Hits& hits, const Setup* setup, const Budget& budget,
                       Workspace& workspace) {
  const Search search{
      make_nodes(exec, hits, setup, workspace), setup, budget,
      take_zeroed<std::int32_t>("fedreco::tracking::links::clear_counts", exec, hits.module.size(), workspace)};
  return workspace.schedule() == Schedule::lanes ? link_in_lanes<on_gpu>(exec, search, workspace)
                                                 : link_in_teams(exec, search, workspace);
}

}  // namespace fedreco::tracking
