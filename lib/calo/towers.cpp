// An event has hits in a fifth of the cells, so the product with the matrix takes only those entries that have a hit.
// An IndexSet puts them in the order of the matrix, so each sum has a fixed order.

#include "calo/towers.hpp"

#include "calo/collections.hpp"
#include "core/algorithms/index_set.hpp"
#include "core/algorithms/scan.hpp"
#include "core/event_places.hpp"

namespace fedreco::calo {
namespace {

constexpr int gpu_team = 256;

struct alignas(8) Tower {
  std::int32_t index;  ///< Among all towers.
  float em;
  float had;
  Point momentum;

  [[nodiscard]] KOKKOS_FUNCTION bool has_energy() const { return em + had > 0; }
  [[nodiscard]] KOKKOS_FUNCTION float et() const { return (em + had) * momentum.sin_theta(); }
};

/// The sums are whole numbers, so that they do not depend on the order of the threads.
struct EtSums {
  static constexpr float gev_per_unit = 0x1p-24F;
  std::int64_t x;
  std::int64_t y;
  std::int64_t et;

  KOKKOS_FUNCTION static std::int64_t in_units(float gev) {
    constexpr float most_gev = 1e7F;
    return static_cast<std::int64_t>(lanes::min(lanes::max(gev, -most_gev), most_gev) / gev_per_unit);
  }
};

/// An entry of the matrix times the energy of its hit.
struct alignas(16) Term {
  float energy;
  Point centre;  ///< For a crystal, its shower centre times its energy if that is positive.
};

/// An event has room for a term for each ECAL hit, and two for each HCAL hit.
struct Items {
  Hits ecal;
  Hits hcal;

  [[nodiscard]] std::size_t total() const { return ecal.detid.size() + 2 * hcal.detid.size(); }
  [[nodiscard]] KOKKOS_FUNCTION std::size_t before(int event) const {
    return ecal.offsets(event) + 2 * hcal.offsets(event);
  }
};

struct SumTowers {
  Items items;
  TowerTables tables;
  EventPlaces layout;
  DeviceView<std::int32_t> all_entries;
  DeviceView<std::int32_t> all_firsts;
  DeviceView<Term> all_terms;
  DeviceView<Tower> all_sums;
  DeviceView<Tower> found;  ///< An event's towers start at the index of its first term.
  DeviceView<std::int32_t> counts;

  FEDRECO_FLATTEN KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    const std::size_t first = items.before(event);
    const std::size_t room = items.before(event + 1) - first;
    const auto entries = layout.of(all_entries, event, first, room);
    const auto firsts = layout.of(all_firsts, event, first, room);
    const auto terms = layout.of(all_terms, event, first, room);
    const int of_ecal = list_crystals(team, entries, terms);
    const int size = of_ecal + list_cells(team, entries.subspan(of_ecal), terms.subspan(of_ecal), firsts);
    const IndexSet lit(team, tables.matrix.nnz());
    lit.collect(team, entries.first(size), firsts);

    const auto start_of = [&](int row) { return lit.rank(tables.matrix.graph.row_map(row)); };
    const std::span<std::int32_t> lit_towers = entries;
    const int candidates = team_select(
        team, static_cast<int>(tables.towers.size()),
        [&](int tower) { return start_of(2 * tower) != start_of(2 * tower + 2); },
        [&](int tower, int at) { lit_towers[at] = tower; });
    const auto sums = layout.of(all_sums, event, first, room);
    team_for(team, 0, candidates, [&](int i) {
      const int row = 2 * lit_towers[i];
      const auto sum_of = [&](int begin, int end) {
        Term sum{};
        FEDRECO_ROLLED
        for (int at = begin; at < end; ++at) {
          const Term term = load_wide(terms[firsts[at]]);
          sum = {sum.energy + term.energy, sum.centre + term.centre};
        }
        return sum;
      };
      const int middle = start_of(row + 1);
      sums[i] = tower_of(lit_towers[i], sum_of(start_of(row), middle), sum_of(middle, start_of(row + 2)).energy);
    });
    const int count = team_enumerate(
        team, candidates, [&](int i) { return sums[i].has_energy() ? 1 : 0; },
        [&](int i, int before) {
          if (sums[i].has_energy()) found(first + before) = sums[i];
        });
    if (team.team_rank() == 0) counts(event) = count;
  }

  KOKKOS_FUNCTION int list_crystals(const Team& team, std::span<std::int32_t> entries, std::span<Term> terms) const {
    const Hits& hits = items.ecal;
    const std::size_t first = hits.offsets(team.league_rank());
    const int count = team_select(
        team, hits.size_of(team.league_rank()),
        [&](int row) { return lanes::abs(hits.usable_energy(first + row)) >= least_in_tower(hits.detid(first + row)); },
        [&](int row, int at) {
          entries[at] = ecal::place_of(hits.detid(first + row));
          terms[at].energy = hits.energy(first + row);
        });
    team_for(team, 0, count, [&](int i) {
      const TowerCrystal crystal = load_wide(tables.crystals(entries[i]));
      entries[i] = crystal.entry;
      terms[i].centre = crystal.shower_centre * lanes::max(terms[i].energy, 0.0F);
    });
    return count;
  }

  KOKKOS_FUNCTION int list_cells(const Team& team, std::span<std::int32_t> entries, std::span<Term> terms,
                                 std::span<std::int32_t> places) const {
    const Hits& hits = items.hcal;
    const std::size_t first = hits.offsets(team.league_rank());
    const int size = hits.size_of(team.league_rank());
    // The second half of `entries` is free until the second entries are listed.
    const std::span<std::int32_t> rows = entries.subspan(size + 1);
    const int likely = team_select(
        team, size, [&](int row) { return hits.energy(first + row) >= tables.least_threshold; },
        [&](int row, int at) { rows[at] = row; });
    team_for(team, 0, likely, [&](int i) {
      entries[i] = hcal_place_of(hits.detid(first + rows[i]));
      prefetch_on_cpu(tables.cells(entries[i]));
    });
    const int count = team_select(
        team, likely, [&](int i) { return hits.energy(first + rows[i]) >= tables.cells(entries[i]).threshold; },
        [&](int i, int at) {
          places[at] = entries[i];
          terms[at].energy = hits.energy(first + rows[i]);
        });
    const int seconds = team_select(
        team, count, [&](int i) { return tables.cells(places[i]).entries[1] >= 0; },
        [&](int i, int at) {
          entries[count + at] = tables.cells(places[i]).entries[1];
          terms[count + at].energy = terms[i].energy;
        });
    team_for(team, 0, count + seconds, [&](int i) {
      if (i < count) entries[i] = tables.cells(places[i]).entries[0];
      terms[i] = {tables.matrix.values(entries[i]) * terms[i].energy, {}};
    });
    return count + seconds;
  }

  [[nodiscard]] KOKKOS_FUNCTION Tower tower_of(int index, const Term& em, float had) const {
    const TowerPlace place = load_wide(tables.towers(index));
    const float kept = em.energy < place.least_em ? 0 : em.energy;
    const Point centre = em.centre.norm2() > 0 ? em.centre : place.direction;
    return {index, kept, had, centre * (kept / lanes::sqrt(centre.norm2())) + place.direction * had};
  }
};

struct FillTowers {
  SumTowers summed;
  DeviceView<const std::int64_t> starts;
  float least_et;
  Towers columns;
  Sums sums;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const int event = team.league_rank();
    const std::size_t first = summed.items.before(event);
    EtSums own{};
    team_for(team, 0, summed.counts(event), [&](int i) {
      const Tower tower = load_wide<8>(summed.found(first + i));
      const std::size_t row = starts(event) + i;
      const float et = tower.et();
      columns.ieta(row) = summed.tables.towers(tower.index).ieta;
      columns.iphi(row) = summed.tables.towers(tower.index).iphi;
      columns.eta(row) = tower.momentum.eta();
      columns.phi(row) = tower.momentum.phi();
      columns.em(row) = tower.em;
      columns.had(row) = tower.had;
      columns.et(row) = et;
      const float counted = et > least_et ? et : 0;
      const float scale = counted / lanes::sqrt(tower.momentum.across2());
      own.x += EtSums::in_units(tower.momentum.x * scale);
      own.y += EtSums::in_units(tower.momentum.y * scale);
      own.et += EtSums::in_units(counted);
    });
    const auto total = [&](std::int64_t value) {
      team.team_reduce(Kokkos::Sum<std::int64_t>(value));
      return static_cast<float>(value) * EtSums::gev_per_unit;
    };
    const Point all{total(-own.x), total(-own.y), total(own.et)};
    if (team.team_rank() != 0) return;
    sums.met_x(event) = all.x;
    sums.met_y(event) = all.y;
    sums.sum_et(event) = all.z;
  }
};

}  // namespace

TowerTables upload(const ExecSpace& exec, const HostTowers& towers, Arena& device) {
  const auto copy = [&](const auto& table) { return make_resident(exec, device, table); };
  return {copy(towers.towers),
          Matrix("towers", ecal::grid_places + hcal_places, copy(towers.values), upload(exec, towers.rows, device)),
          copy(towers.crystals), copy(towers.cells),
          std::ranges::min(towers.cells, {}, &TowerCell::threshold).threshold};
}

void build_towers(const ExecSpace& exec, const Hits& ecal, const Hits& hcal, const TowerTables& tables, float least_et,
                  Workspace& workspace) {
  const std::size_t events = ecal.events();
  const Items items{ecal, hcal};
  const EventPlaces layout(exec, events, items.total());
  const SumTowers summed{items,
                         tables,
                         layout,
                         layout.take<std::int32_t>(workspace),
                         layout.take<std::int32_t>(workspace),
                         layout.take<Term>(workspace),
                         layout.take<Tower>(workspace),
                         workspace.take<Tower>(items.total()),
                         workspace.take<std::int32_t>(events)};
  launch("fedreco::calo::sum_towers",
         workspace.teams(exec, events, gpu_team)
             .set_scratch_size(0, Kokkos::PerTeam(IndexSet::scratch_bytes(tables.matrix.nnz()))),
         summed);
  const auto counts = summed.counts;
  const PendingOffsets rows = start_scan<std::int64_t>(
      "fedreco::calo::count_towers", exec, events, KOKKOS_LAMBDA(int event) { return counts(event); }, workspace);
  const std::size_t product = workspace.announce(Towers::name);
  const auto sums = workspace.produce<Sums>(Sums::name, events, events);
  launch(
      "fedreco::calo::sum_offsets", range(exec, events + 1), KOKKOS_LAMBDA(int event) { sums.offsets(event) = event; });
  workspace.defer([=, &workspace] {
    const auto columns = workspace.produce<Towers>(product, events, *rows.total);
    copy_offsets(exec, rows.starts, columns);
    launch("fedreco::calo::fill_towers", workspace.teams(exec, events, gpu_team),
           FillTowers{summed, rows.starts, least_et, columns, sums});
  });
}

}  // namespace fedreco::calo
