#include "pixel/collect.hpp"

#include "core/scan.hpp"
#include "pixel/collections.hpp"

namespace fedreco::pixel {
namespace {

struct Rows {
  std::uint32_t modules = 0;
  std::uint32_t clusters = 0;
  std::uint32_t digis = 0;

  KOKKOS_FUNCTION Rows& operator+=(const Rows& other) {
    modules += other.modules;
    clusters += other.clusters;
    digis += other.digis;
    return *this;
  }
};

KOKKOS_INLINE_FUNCTION Rows rows_of(const ModuleTally& tally) {
  const std::uint32_t digis = tally.end_digi - tally.first_digi;
  return {digis + tally.duplicates != 0 ? 1U : 0U, tally.end_cluster - tally.first_cluster, digis};
}

void fill_clusters(const ExecSpace& exec, const Staging& staging, std::span<const Rows> starts, const Modules& modules,
                   const Clusters& clusters) {
  Kokkos::parallel_for(
      "fedreco::pixel::fill_clusters", range(exec, starts.size()), KOKKOS_LAMBDA(int i) {
        const auto module = static_cast<std::uint16_t>(i % module_count);
        const Rows at = starts[i];
        if (module == 0) {
          modules.offsets[i / module_count] = at.modules;
          clusters.offsets[i / module_count] = at.clusters;
        }
        if (i + 1 == static_cast<int>(starts.size()) || starts[i + 1].modules == at.modules) return;
        const ModuleTally tally = staging.tallies[i];
        const std::uint32_t count = tally.end_cluster - tally.first_cluster;
        modules.module[at.modules] = module;
        modules.first_cluster[at.modules] =
            count == 0 ? no_cluster : static_cast<std::int32_t>(at.clusters - starts[i - module].clusters);
        modules.n_clusters[at.modules] = count;
        modules.n_duplicates[at.modules] = tally.duplicates;
        for (std::uint32_t k = 0; k < count; ++k) {
          const StagedCluster cluster = staging.clusters[tally.first_cluster + k];
          const std::size_t row = at.clusters + k;
          clusters.module[row] = module;
          clusters.size[row] = cluster.size;
          clusters.charge[row] = cluster.charge;
          clusters.min_row[row] = cluster.min_row;
          clusters.max_row[row] = cluster.max_row;
          clusters.min_col[row] = cluster.min_col;
          clusters.max_col[row] = cluster.max_col;
        }
      });
}

void fill_digis(const ExecSpace& exec, const Staging& staging, std::span<const Rows> starts, const Digis& digis) {
  Kokkos::parallel_for(
      "fedreco::pixel::fill_digis", range(exec, starts.size()), KOKKOS_LAMBDA(int i) {
        const auto module = static_cast<std::uint16_t>(i % module_count);
        if (module == 0) digis.offsets[i / module_count] = starts[i].digis;
        if (i + 1 == static_cast<int>(starts.size())) return;
        const ModuleTally tally = staging.tallies[i];
        const auto slot_to_row =
            static_cast<std::int32_t>(starts[i].clusters - starts[i - module].clusters - tally.first_cluster);
        for (std::uint32_t slot = tally.first_digi, row = starts[i].digis; slot < tally.end_digi; ++slot, ++row) {
          const StagedDigi staged = staging.digis[slot];
          digis.module[row] = module;
          digis.row[row] = static_cast<std::uint16_t>(row_of(staged.digi.key));
          digis.col[row] = static_cast<std::uint16_t>(col_of(staged.digi.key));
          digis.adc[row] = static_cast<std::uint16_t>(adc_of(staged.digi.signal));
          digis.electrons[row] = static_cast<std::uint16_t>(electrons_of(staged.digi.signal));
          digis.cluster[row] = staged.cluster == no_cluster ? no_cluster : staged.cluster + slot_to_row;
        }
      });
}

}  // namespace

void collect(const ExecSpace& exec, const Staging& staging, bool with_digis, Workspace& workspace) {
  const std::span<const ModuleTally> tallies = staging.tallies;
  const std::size_t events = tallies.size() / module_count;
  const auto [starts, total] = scan_counts<Rows>(
      "fedreco::pixel::count_rows", exec, tallies.size(), KOKKOS_LAMBDA(int i) { return rows_of(tallies[i]); },
      workspace);
  const auto modules = workspace.produce<Modules>(Modules::name, events, total.modules);
  const auto clusters = workspace.produce<Clusters>(Clusters::name, events, total.clusters);
  fill_clusters(exec, staging, starts, modules, clusters);
  if (with_digis) fill_digis(exec, staging, starts, workspace.produce<Digis>(Digis::name, events, total.digis));
}

}  // namespace fedreco::pixel
