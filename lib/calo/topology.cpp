#include "calo/topology.hpp"

#include "core/algorithms/group_by.hpp"
#include "core/algorithms/index_set.hpp"
#include "core/algorithms/union_find.hpp"
#include "core/event_places.hpp"

namespace fedreco::calo {
namespace {

enum class Role : std::uint8_t {
  other,
  seed,
  tied,  ///< It would be a seed, but a close neighbour has the same energy.
};

using Neighbours = std::array<std::int32_t, most_neighbours>;

/// What the team knows of the hits that are above their thresholds. These are numbered by rising place.
template <template <class> class List>
struct LitHitsOf {
  List<std::int32_t> rows;
  List<std::int32_t> places;
  List<float> energies;
  List<Neighbours> neighbours;  ///< A neighbour without a hit has the number of hits, and the energy 0.
  List<Role> roles;
  List<std::int32_t> parents;
  List<std::int32_t> seed_ranks;
  List<std::uint16_t> keys;
  List<std::int32_t> starts;
  List<std::int32_t> order;
  List<std::int32_t> spare;
};

template <class T>
using Span = std::span<T>;

/// The work of one team on one event.
struct EventTopology : LitHitsOf<Span> {
  const Team& team;
  const Cells& cells;
  IndexSet set;
  std::int32_t& has_ties;
  int size = 0;

  KOKKOS_FUNCTION void list_hits(const Hits& hits, std::size_t first, int count) {
    // Few hits need the thresholds of their own cells, and these are fetched well before they are used.
    const bool is_ecal = cells.calorimeter == Calorimeter::ecal;
    const auto energy_of = [&](int row) {
      return is_ecal ? hits.usable_energy(first + row) : hits.energy(first + row);
    };
    const int likely = team_select(
        team, count, [&](int row) { return hits.energy(first + row) > cells.least_threshold; },
        [&](int row, int at) { rows[at] = row; });
    team_for(team, 0, likely, [&](int i) {
      const std::uint32_t detid = hits.detid(first + rows[i]);
      places[i] = is_ecal ? ecal::place_of(detid) : hcal_place_of(detid);
      prefetch_on_cpu(cells.cuts(places[i]));
    });
    const int chosen = team_select(
        team, likely, [&](int i) { return energy_of(rows[i]) > cells.cuts(places[i]).threshold; },
        [&](int i, int at) {
          spare[at] = places[i];
          order[at] = rows[i];
        });
    size = set.collect(team, spare.first(chosen), rows);
    team_for(team, 0, 1, [&](int /*i*/) {
      energies[size] = 0;
      roles[size] = Role::other;
      has_ties = 0;
    });
    team_for(team, 0, size, [&](int hit) {
      places[hit] = spare[rows[hit]];
      rows[hit] = order[rows[hit]];
      energies[hit] = hits.energy(first + rows[hit]);
    });
  }

  /// Also hangs each hit under its first neighbour, which is most of the work of connecting them.
  KOKKOS_FUNCTION void find_peaks() const {
    // A copy, which no store to a list can change.
    const int absent = size;
    team_for(team, 0, size, [&](int hit) {
      const CellCuts cuts = load_wide(cells.cuts(places[hit]));
      const auto row = cells.neighbours.rowConst(cuts.stencil);
      const int place = places[hit];
      float highest = 0;
      int lowest = hit;
      for (int i = 0; i < most_neighbours; ++i) {
        const int other = i < row.length ? set.find(place + row(i), absent) : absent;
        neighbours[hit][i] = other;
        if (i < cuts.close_neighbours) highest = lanes::max(energies[other], highest);
        lowest = lanes::min(other, lowest);
      }
      parents[hit] = lowest;
      roles[hit] = energies[hit] >= lanes::max(cuts.seed_threshold, highest) ? Role::seed : Role::other;
      if (energies[hit] == highest && roles[hit] == Role::seed) {
        roles[hit] = Role::tied;
        atomic::set_bits(has_ties, 1);
      }
    });
  }

  /// Of tied hits, the one with the lower detid is the seed. Its neighbours are then none, so their own neighbours can
  /// be.
  KOKKOS_FUNCTION void break_ties(std::span<const std::int32_t> by_detid) const {
    team_for(team, 0, has_ties, [&](int /*i*/) {
      for (const int hit : by_detid) {
        if (roles[hit] != Role::tied) continue;
        const CellCuts cuts = cells.cuts(places[hit]);
        bool is_beaten = false;
        FEDRECO_ROLLED
        for (int i = 0; i < cuts.close_neighbours; ++i) {
          const int other = neighbours[hit][i];
          is_beaten = is_beaten || (roles[other] == Role::seed && energies[other] == energies[hit] &&
                                    cells.cuts(places[other]).rank < cuts.rank);
        }
        roles[hit] = is_beaten ? Role::other : Role::seed;
      }
    });
  }

  KOKKOS_FUNCTION int rank_seeds() const {
    const int peaks = team_select(
        team, size, [&](int hit) { return roles[hit] != Role::other; }, [&](int hit, int at) { seed_ranks[at] = hit; });
    team_for(team, 0, peaks, [&](int i) { spare[i] = cells.cuts(places[seed_ranks[i]]).rank; });
    set.collect(team, spare.first(peaks), order);
    team_for(team, 0, peaks, [&](int i) { order[i] = seed_ranks[order[i]]; });
    break_ties(order.first(peaks));
    return team_enumerate(
        team, peaks, [&](int i) { return roles[order[i]] == Role::seed ? 1 : 0; },
        [&](int i, int before) { seed_ranks[order[i]] = before; });
  }

  KOKKOS_FUNCTION void point_at_roots() const {
    team_for(team, 0, size, [&](int hit) {
      // A CPU takes the hits in order, so one step is enough there.
      int root = load_relaxed(parents[load_relaxed(parents[hit])]);
      for (int next = 0; (next = load_relaxed(parents[root])) != root;) root = next;
      store_relaxed(parents[hit], root);
    });
  }

  KOKKOS_FUNCTION void connect() const {
    point_at_roots();
    const UnionFind sets{parents};
    team_for(team, 0, size, [&](int hit) {
      const int own = load_relaxed(parents[hit]);
      unsigned strangers = 0;
      for (int i = 0; i < most_neighbours; ++i)
        strangers |= (load_relaxed(parents[lanes::min(neighbours[hit][i], hit)]) != own ? 1U : 0U) << i;
      for (; strangers != 0; strangers &= strangers - 1)
        sets.unite(hit, lanes::min(neighbours[hit][Kokkos::Experimental::countr_zero_builtin(strangers)], hit));
    });
    point_at_roots();
  }

  /// Sorts the hits so that topological cluster t has its seeds under the key 2t, and its other hits under 2t + 1. The
  /// hits without a seed come last. The clusters do not touch, so they are few enough for keys of 16 bits.
  KOKKOS_FUNCTION int sort_by_topo() const {
    // `spare` first marks the roots that have a seed, and then numbers them. The others get -1.
    team_for(team, 0, size, [&](int hit) { spare[hit] = 0; });
    team_for(team, 0, size, [&](int hit) { store_relaxed(spare[roles[hit] == Role::seed ? parents[hit] : size], 1); });
    const int topos = team_enumerate(
        team, size, [&](int hit) { return spare[hit]; },
        [&](int hit, int before) { spare[hit] = before | (spare[hit] - 1); });
    team_for(team, 0, size, [&](int hit) {
      const auto key = static_cast<unsigned>(2 * spare[parents[hit]] + (roles[hit] == Role::seed ? 0 : 1));
      keys[hit] = static_cast<std::uint16_t>(lanes::min(key, 2U * topos));
    });
    group_by(team, keys.first(size), starts.first(2 * topos + 2), order, spare);
    return topos;
  }
};

struct FindTopology {
  Hits hits;
  Cells cells;
  int cell_places;
  EventPlaces layout;
  LitHitsOf<DeviceView> all;
  DeviceView<Topo> all_topos;
  DeviceView<Member> all_members;
  DeviceView<Seed> all_seeds;
  DeviceView<TopoCounts> counts;

  FEDRECO_FLATTEN KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    const std::size_t first = hits.offsets(event);
    const int rows = hits.size_of(event);
    const auto own = [&](const auto& buffer) { return layout.of(buffer, event, first, rows); };
    EventTopology lit{{own(all.rows), own(all.places), own(all.energies), own(all.neighbours), own(all.roles),
                       own(all.parents), own(all.seed_ranks), own(all.keys),
                       layout.of(all.starts, event, 2 * first, 2 * rows), own(all.order), own(all.spare)},
                      team,
                      cells,
                      IndexSet(team, cell_places),
                      take_scratch<std::int32_t>(team, 1)[0]};
    lit.list_hits(hits, first, rows);
    lit.find_peaks();
    const int seeds = lit.rank_seeds();
    lit.connect();
    const int topo_count = lit.sort_by_topo();

    const auto topos = span_of(all_topos, first, topo_count);
    team_enumerate(
        team, topo_count, [&](int topo) { return lit.starts[2 * topo + 1] - lit.starts[2 * topo]; },
        [&](int topo, int before) {
          const auto starts = lit.starts.subspan(2 * topo);
          topos[topo] = {starts[0], starts[1] - starts[0], starts[2] - starts[1], before, 0};
        });
    const int tiles = team_enumerate(
        team, topo_count, [&](int topo) { return topos[topo].tiles(); },
        [&](int topo, int before) { topos[topo].first_tile = before; });
    team_for(team, 0, 1, [&](int /*i*/) {
      counts(event) = {topo_count, seeds, tiles};
      lit.spare[lit.size] = -1;
    });
    list_members(team, lit, topos, first);
  }

  KOKKOS_FUNCTION void list_members(const Team& team, const EventTopology& lit, std::span<const Topo> topos,
                                    std::size_t first) const {
    const std::span<std::int32_t> member_of = lit.spare;
    team_for(team, 0, lit.starts[2 * topos.size()], [&](int member) {
      const int hit = lit.order[member];
      member_of[hit] = member;
      store_wide(all_members(first + member),
                 {lit.places[hit], lit.rows[hit], lit.energies[hit], hits.time(first + lit.rows[hit])});
    });
    team_for(team, 0, static_cast<int>(topos.size()), [&](int index) {
      const Topo topo = topos[index];
      for (int k = 0; k < topo.seeds; ++k) {
        const int hit = lit.order[topo.first_member + k];
        Seed& seed = all_seeds(first + topo.first_seed + k);
        seed.detid = hits.detid(first + lit.rows[hit]);
        seed.rank = lit.seed_ranks[hit];
        if (topo.seeds == 1) break;
        const int close = cells.cuts(lit.places[hit]).close_neighbours;
        for (int i = 0; i < most_neighbours; ++i)
          seed.neighbours[i] =
              member_of[i < close ? lit.neighbours[hit][i] : lit.size] - topo.first_member - topo.seeds;
      }
    });
  }
};

}  // namespace

Topology find_topology(const ExecSpace& exec, const Hits& hits, const Cells& cells, Workspace& workspace) {
  const std::size_t rows = hits.detid.size();
  const int places = static_cast<int>(cells.cuts.size());
  const EventPlaces layout(exec, hits.events(), rows);
  const auto integers = [&] { return layout.take<std::int32_t>(workspace); };
  const FindTopology kernel{
      hits,
      cells,
      places,
      layout,
      {integers(), integers(), layout.take<float>(workspace), layout.take<Neighbours>(workspace),
       layout.take<Role>(workspace), integers(), integers(), layout.take<std::uint16_t>(workspace),
       EventPlaces(exec, hits.events(), 2 * rows).take<std::int32_t>(workspace), integers(), integers()},
      workspace.take<Topo>(rows),
      workspace.take<Member>(rows),
      workspace.take<Seed>(rows),
      workspace.take<TopoCounts>(hits.events())};
  TeamPolicy policy = workspace.teams(exec, hits.events(), 128);
  policy.set_scratch_size(0, Kokkos::PerTeam(IndexSet::scratch_bytes(places) + scratch_bytes_for<std::int32_t>(1) +
                                             group_by_scratch_bytes(policy.team_size())));
  launch("fedreco::calo::topology", policy, kernel);
  const auto counts = kernel.counts;
  return {kernel.all_topos, kernel.all_members, kernel.all_seeds,
          scan_counts<TopoCounts>(
              "fedreco::calo::count_seeds", exec, hits.events(), KOKKOS_LAMBDA(int event) { return counts(event); },
              workspace)};
}

}  // namespace fedreco::calo
