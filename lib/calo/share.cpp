#define FEDRECO_EIGHT_LANES

#include "calo/share.hpp"

#include "calo/topo_clusters.hpp"
#include "calo/topo_kinds.hpp"

namespace fedreco::calo {
namespace {

/// Works on one topological cluster, and gives either its clusters or their fractions.
struct ShareTopo {
  Hits hits;
  Cells cells;
  Topology topology;
  DeviceView<Cluster> clusters;
  FractionRows fractions;

  DeviceView<Tile> tiles;
  DeviceView<float> boxes;
  DeviceView<float> lists;
  DeviceView<Eight> energies;
  DeviceView<Eight> expected;
  DeviceView<std::int32_t> near;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int topos_in(int event) const {
    return topology.counts.starts(event + 1).topos - topology.counts.starts(event).topos;
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Topo topo_at(int event, int index) const {
    return topology.topos(hits.offsets(event) + index);
  }
  /// The place on the bench that belongs to this topological cluster alone.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION TopoCounts place_of(int event, const Topo& topo) const {
    const TopoCounts before = topology.counts.starts(event);
    return {0, before.seeds + topo.first_seed, before.tiles + topo.first_tile};
  }

  /// `place.topos` counts the earlier places, each of which has its padding.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Bench bench_at(TopoCounts place, const Topo& topo) const {
    const std::size_t seed = place.seeds + std::size_t{Lists::padding} * place.topos;
    const std::size_t tile = place.tiles + std::size_t{Lists::padding} * place.topos;
    return {span_of(tiles, place.tiles, topo.tiles()),      {boxes.data() + of_tile::lists * tile, topo.tiles()},
            {&lists(of_cluster::lists * seed), topo.seeds}, span_of(energies, place.seeds, topo.seeds),
            span_of(expected, place.seeds, topo.seeds),     &near(seed)};
  }

  /// Returns false if it needs more passes.
  template <Calorimeter Which, class Workers>
  KOKKOS_FORCEINLINE_FUNCTION bool run(int event, const Topo& topo, TopoCounts place, Passes passes = {}) const {
    const std::size_t first = hits.offsets(event);
    const Sharing<Which, Workers> sharing{
        cells, span_of(topology.members, first + topo.first_member, topo.seeds + topo.others),
        span_of(topology.seeds, first + topo.first_seed, topo.seeds), bench_at(place, topo)};
    const TopoClusters grown(sharing, passes);
    if (!grown.is_done()) return false;
    FEDRECO_ROLLED
    for (int k = Workers::member(); k < topo.seeds; k += Workers::octets) {
      const int rank = sharing.seeds[k].rank;
      const int seed = topology.counts.starts(event).seeds + rank;
      if (clusters.empty()) {
        grown.list(k, fractions.joined_in.empty() ? rank : fractions.joined_in(seed),
                   fractions.offsets(event) + fractions.first_rows(seed), fractions);
      } else {
        const Cluster cluster = grown.measure(k, sharing.seeds[k].detid);
        if (octet::lane() == 0) store_wide(clusters(seed), cluster);
      }
    }
    return true;
  }

  template <Calorimeter Which, class Workers>
  KOKKOS_FORCEINLINE_FUNCTION bool run(TopoKinds::Entry entry, Passes passes) const {
    const Topo topo = topo_at(entry.event, entry.index);
    return run<Which, Workers>(entry.event, topo, place_of(entry.event, topo), passes);
  }
};

struct CountKinds {
  ShareTopo work;
  DeviceView<std::int32_t> totals;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    team_for(team, 0, work.topos_in(event),
             [&](int index) { atomic::fetch_add(totals(TopoKinds::kind_of(work.topo_at(event, index))), 1); });
  }
};

struct SortTopos {
  ShareTopo work;
  TopoKinds kinds;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    team_for(team, 0, work.topos_in(event), [&](int index) {
      kinds.add(TopoKinds::kind_of(work.topo_at(event, index)), {event, index});
    });
  }
};

/// A whole warp works on each topological cluster that has many seeds.
template <Calorimeter Which>
struct ShareInWarps {
  ShareTopo work;
  TopoKinds kinds;

  KOKKOS_FUNCTION void operator()(const Warp& warp) const {
    constexpr int kind = TopoKinds::count - 1;
    if (warp.index() >= kinds.sizes(kind)) return;
    work.run<Which, Crew<(on_gpu ? 4 : 1)>>(load_wide<8>(kinds.at(kind, warp.index())), Passes{});
  }
};

/// An octet works on each of the other topological clusters.
template <Calorimeter Which>
struct ShareInOctets {
  ShareTopo work;
  TopoKinds kinds;
  Passes passes;
  TopoKinds unfinished{};

  KOKKOS_FUNCTION void operator()(const Warp& warp) const {
    // Each lane counts the warps that one kind needs. No warp works on two kinds.
    const int warps = Warp::lane() < TopoKinds::count - 1 ? (kinds.sizes(Warp::lane()) + 3) / 4 : 0;
    const int end = Warp::running_sum(warps);
    const int kind = Warp::count(Warp::ballot(end <= warp.index()));
    if (kind == TopoKinds::count) return;
    const int i = 4 * (warp.index() - Warp::from_lane(kind, end - warps)) + Warp::lane() / 8;
    if (i >= kinds.sizes(kind)) return;
    const TopoKinds::Entry entry = load_wide<8>(kinds.at(kind, i));
    if (!work.run<Which, Crew<1>>(entry, passes) && octet::lane() == 0) unfinished.add(kind, entry);
  }
};

/// A CPU thread takes the topological clusters of an event in turn, all at one place on the bench.
template <Calorimeter Which>
FEDRECO_FLATTEN void share_event(const ShareTopo& work, int event, bool is_alone) {
  TopoCounts place = work.topology.counts.starts(is_alone ? 0 : event);
  place.topos = is_alone ? 0 : event;
  const int count = work.topos_in(event);
  if (count == 0) return;
  const Topo last = work.topo_at(event, count - 1);
  const auto members =
      span_of(work.topology.members, work.hits.offsets(event), last.first_member + last.seeds + last.others);
  for (int index = 0, fetched = 0; index < count; ++index) {
    constexpr int ahead = 24;
    const Topo topo = work.topo_at(event, index);
    for (; fetched < std::min<int>(topo.first_member + topo.seeds + topo.others + ahead, std::ssize(members));
         ++fetched)
      prefetch_on_cpu(work.cells.positions(members[fetched].place));
    work.run<Which, Crew<1>>(event, topo, place);
  }
}

template <Calorimeter Which>
void share(const ExecSpace& exec, const ShareTopo& work, Workspace& workspace) {
  const std::size_t events = work.hits.events();
  if constexpr (on_gpu) {
    const std::size_t topos = work.topology.counts.total.topos;
    if (topos == 0) return;
    const auto counters =
        take_zeroed<std::int32_t>("fedreco::calo::share::clear_kinds", exec, 3 * TopoKinds::count, workspace);
    const auto by_kind = [&](int number) { return slice(counters, number * TopoKinds::count, TopoKinds::count); };
    const TopoKinds kinds{by_kind(0), by_kind(1), workspace.take<TopoKinds::Entry>(topos)};
    const TopoKinds slow{by_kind(0), by_kind(2), workspace.take<TopoKinds::Entry>(topos)};
    launch("fedreco::calo::share::count", workspace.teams(exec, events, 128), CountKinds{work, by_kind(0)});
    launch("fedreco::calo::share::sort", workspace.teams(exec, events, 128), SortTopos{work, kinds});
    // Every topological cluster has a seed, so few can have many.
    const std::size_t most_large = (work.topology.counts.total.seeds - topos) / TopoKinds::most_for_an_octet + 1;
    launch_warps("fedreco::calo::share::warps", exec, most_large, workspace, ShareInWarps<Which>{work, kinds});
    // Those that need many passes would keep the other octets of their warp waiting, so they pause and are listed anew.
    constexpr int first_passes = 7;
    for (const ShareInOctets<Which>& kernel : {ShareInOctets<Which>{work, kinds, {.last = first_passes}, slow},
                                               ShareInOctets<Which>{work, slow, {.done = first_passes}}})
      launch_warps("fedreco::calo::share::octets", exec, topos / 4 + TopoKinds::count, workspace, kernel);
  } else {
    for_each_host_chunk("fedreco::calo::share::lanes", exec, events, 1, [&](std::size_t event, std::size_t /*count*/) {
      share_event<Which>(work, static_cast<int>(event), is_one_thread(exec));
    });
  }
}

void share(const ExecSpace& exec, const Hits& hits, const Cells& cells, const Topology& topology,
           DeviceView<Cluster> clusters, const FractionRows& fractions, Workspace& workspace) {
  const std::size_t seeds = topology.counts.total.seeds;
  const std::size_t tiles = topology.counts.total.tiles;
  const std::size_t padding = Lists::padding * hits.events();
  const ShareTopo work{hits,
                       cells,
                       topology,
                       clusters,
                       fractions,
                       workspace.take<Tile>(tiles),
                       workspace.take<float>(of_tile::lists * (tiles + padding)),
                       workspace.take<float>(of_cluster::lists * (seeds + padding)),
                       workspace.take<Eight>(seeds),
                       workspace.take<Eight>(seeds),
                       workspace.take<std::int32_t>(seeds + padding)};
  if (cells.calorimeter == Calorimeter::ecal) {
    share<Calorimeter::ecal>(exec, work, workspace);
  } else {
    share<Calorimeter::hcal>(exec, work, workspace);
  }
}

}  // namespace

DeviceView<const Cluster> share_energy(const ExecSpace& exec, const Hits& hits, const Cells& cells,
                                       const Topology& topology, Workspace& workspace) {
  const auto clusters = workspace.take<Cluster>(topology.counts.total.seeds);
  share(exec, hits, cells, topology, clusters, {}, workspace);
  return clusters;
}

void list_fractions(const ExecSpace& exec, const Hits& hits, const Cells& cells, const Topology& topology,
                    const FractionRows& rows, Workspace& workspace) {
  share(exec, hits, cells, topology, {}, rows, workspace);
}

}  // namespace fedreco::calo
