#include "calo/clusters.hpp"

#include "calo/collections.hpp"
#include "calo/depths.hpp"
#include "hcal/hit.hpp"

namespace fedreco::calo {
namespace {

constexpr int gpu_team = 128;

/// The clusters that go to the output. Without joining, they are those of the seeds.
struct Found {
  DeviceView<const TopoCounts> before;
  DeviceView<const Cluster> of_seeds;
  Joined joined;

  [[nodiscard]] std::size_t events() const { return before.size() - 1; }
  [[nodiscard]] KOKKOS_FUNCTION bool is_joined() const { return !joined.counts.empty(); }
  [[nodiscard]] KOKKOS_FUNCTION int seeds_in(int event) const { return before(event + 1).seeds - before(event).seeds; }
  [[nodiscard]] KOKKOS_FUNCTION int clusters_in(int event) const {
    return is_joined() ? joined.counts(event) : seeds_in(event);
  }
  [[nodiscard]] KOKKOS_FUNCTION const Cluster& cluster(int event, int row) const {
    return (is_joined() ? joined.clusters : of_seeds)(before(event).seeds + row);
  }
  /// An event's seeds in the order of their clusters.
  [[nodiscard]] KOKKOS_FUNCTION int seed(int event, int i) const {
    return before(event).seeds + (is_joined() ? joined.order(before(event).seeds + i) : i);
  }
};

void fill_clusters(const ExecSpace& exec, const Found& found, DeviceView<const std::int64_t> starts,
                   const Clusters& columns, DeviceView<float> depths, const Workspace& workspace) {
  copy_offsets(exec, starts, columns);
  launch(
      "fedreco::calo::fill_clusters", workspace.teams(exec, found.events(), gpu_team), KOKKOS_LAMBDA(const Team& team) {
        const int event = team.league_rank();
        team_for(team, 0, found.clusters_in(event), [&](int i) {
          const Cluster& cluster = found.cluster(event, i);
          const Point position = cluster.position;
          const std::size_t row = starts(event) + i;
          columns.seed(row) = cluster.seed;
          columns.energy(row) = cluster.energy;
          columns.et(row) = cluster.energy * position.sin_theta();
          columns.eta(row) = position.eta();
          columns.phi(row) = position.phi();
          columns.x(row) = position.x;
          columns.y(row) = position.y;
          columns.z(row) = position.z;
          columns.time(row) = cluster.time_weight > 0 ? cluster.weighted_time / cluster.time_weight : hcal::no_value;
          columns.n_hits(row) = cluster.hits;
          if (!depths.empty()) depths(row) = cluster.depth;
        });
      });
}

/// Starts the scan of each event's fractions. `first_rows` gets each seed's first row within its event.
PendingOffsets<std::int64_t> count_fractions(const ExecSpace& exec, const Found& found,
                                             DeviceView<std::int32_t> first_rows, Workspace& workspace) {
  const auto counts = workspace.take<std::int64_t>(found.events());
  launch(
      "fedreco::calo::count_fractions", workspace.teams(exec, found.events(), gpu_team),
      KOKKOS_LAMBDA(const Team& team) {
        const int event = team.league_rank();
        const int total = team_enumerate(
            team, found.seeds_in(event), [&](int i) { return found.of_seeds(found.seed(event, i)).hits; },
            [&](int i, int before) { first_rows(found.seed(event, i)) = before; });
        if (team.team_rank() == 0) counts(event) = total;
      });
  return start_scan<std::int64_t>(
      "fedreco::calo::place_fractions", exec, found.events(), KOKKOS_LAMBDA(int event) { return counts(event); },
      workspace);
}

PendingOffsets<std::int64_t> count_clusters(const ExecSpace& exec, const Found& found, Workspace& workspace) {
  return start_scan<std::int64_t>(
      "fedreco::calo::count_clusters", exec, found.events(),
      KOKKOS_LAMBDA(int event) { return found.clusters_in(event); }, workspace);
}

}  // namespace

void find_clusters(const ExecSpace& exec, const Hits& hits, const Cells& cells, ClusterRequest request,
                   Workspace& workspace) {
  const bool is_hcal = cells.calorimeter == Calorimeter::hcal;
  const Topology topology = find_topology(exec, hits, cells, workspace);
  Found found{topology.counts.starts, share_energy(exec, hits, cells, topology, workspace), {}};
  if (is_hcal && request.joins_depths) found.joined = join_depths(exec, found.of_seeds, topology.counts, workspace);

  const PendingOffsets rows = count_clusters(exec, found, workspace);
  workspace.defer([=, &workspace, product = workspace.announce(clusters_name(cells.calorimeter))] {
    if (is_hcal) {
      const auto columns = workspace.produce<HcalClusters>(product, hits.events(), *rows.total);
      fill_clusters(exec, found, rows.starts, columns.clusters, columns.depth, workspace);
    } else {
      fill_clusters(exec, found, rows.starts, workspace.produce<Clusters>(product, hits.events(), *rows.total), {},
                    workspace);
    }
  });
  if (!request.keeps_fractions) return;

  const auto first_rows = workspace.take<std::int32_t>(found.of_seeds.size());
  const PendingOffsets fraction_rows = count_fractions(exec, found, first_rows, workspace);
  workspace.defer([=, &workspace, product = workspace.announce(fractions_name(cells.calorimeter))] {
    const auto columns = workspace.produce<Fractions>(product, hits.events(), *fraction_rows.total);
    copy_offsets(exec, fraction_rows.starts, columns);
    list_fractions(
        exec, hits, cells, topology,
        {columns.cluster, columns.hit, columns.fraction, fraction_rows.starts, first_rows, found.joined.joined_in},
        workspace);
  });
}

}  // namespace fedreco::calo
