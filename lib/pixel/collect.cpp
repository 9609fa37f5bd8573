#include "pixel/collect.hpp"

#include <array>
#include <utility>

#include "core/algorithms/scan.hpp"
#include "core/device.hpp"
#include "core/simd/lanes.hpp"

namespace fedreco::pixel {
namespace {

/// Two counts share a word. As separate members, GCC keeps them in a vector, and the scan takes four times as long.
struct RowCounts {
  std::uint64_t modules_and_clusters = 0;
  std::uint32_t digis = 0;

  [[nodiscard]] constexpr std::uint32_t modules() const { return modules_and_clusters >> 32U; }
  [[nodiscard]] constexpr std::uint32_t clusters() const { return static_cast<std::uint32_t>(modules_and_clusters); }

  KOKKOS_FUNCTION RowCounts& operator+=(const RowCounts& other) {
    modules_and_clusters += other.modules_and_clusters;
    digis += other.digis;
    return *this;
  }
};

KOKKOS_INLINE_FUNCTION RowCounts rows_of(const StagedModule& slots) {
  const std::uint32_t digis = slots.end_digi - slots.first_digi;
  const std::uint64_t modules = digis + slots.duplicates != 0 ? 1 : 0;
  return {modules << 32U | (slots.end_cluster - slots.first_cluster), digis};
}

KOKKOS_INLINE_FUNCTION void set_row(const Clusters& clusters, std::size_t row, const StagedCluster& cluster) {
  clusters.module(row) = static_cast<std::uint16_t>(module_of(cluster.key));
  clusters.size(row) = cluster.size;
  clusters.charge(row) = cluster.charge;
  clusters.min_row(row) = cluster.min_row();
  clusters.max_row(row) = cluster.max_row();
  clusters.min_col(row) = cluster.min_col();
  clusters.max_col(row) = cluster.max_col();
}

void fill_modules(const ExecSpace& exec, const Staging& staging, DeviceView<const RowCounts> starts,
                  const Modules& modules, DeviceView<std::int64_t> cluster_offsets) {
  launch(
      "fedreco::pixel::fill_modules", range(exec, starts.size()), KOKKOS_LAMBDA(int i) {
        const auto module = static_cast<std::uint16_t>(i % most_modules);
        const RowCounts at = starts(i);
        if (module == 0) {
          modules.offsets(i / most_modules) = at.modules();
          cluster_offsets(i / most_modules) = at.clusters();
        }
        if (i + 1 == static_cast<int>(starts.size()) || starts(i + 1).modules() == at.modules()) return;
        const std::uint32_t count = starts(i + 1).clusters() - at.clusters();
        modules.module(at.modules()) = module;
        modules.first_cluster(at.modules()) =
            count == 0 ? no_cluster : static_cast<std::int32_t>(at.clusters() - starts(i - module).clusters());
        modules.n_clusters(at.modules()) = count;
        modules.n_duplicates(at.modules()) = staging.modules(i).duplicates;
      });
}

/// On a GPU a few threads share each module, so that neighbouring threads write neighbouring rows.
constexpr int module_threads = on_gpu ? 8 : 1;

void fill_clusters_in_threads(const ExecSpace& exec, const Staging& staging, DeviceView<const RowCounts> starts,
                              const Clusters& clusters, DeviceView<EdgeCharges> edges) {
  launch(
      "fedreco::pixel::fill_clusters::threads", range(exec, staging.modules.size() * module_threads),
      KOKKOS_LAMBDA(int i) {
        const StagedModule& slots = staging.modules(i / module_threads);
        const std::uint32_t end = slots.end_cluster;
        std::uint32_t row = starts(i / module_threads).clusters() + i % module_threads;
        for (std::uint32_t slot = slots.first_cluster + i % module_threads; slot < end;
             slot += module_threads, row += module_threads) {
          set_row(clusters, row, load_wide(staging.clusters(slot)));
          if (!edges.empty()) store_wide(edges(row), load_wide(staging.edges(slot)));
        }
      });
}

/// Modules were staged by FED, an order that the CPU's prefetcher cannot follow.
template <class T>
inline __attribute__((always_inline)) void prefetch_slots(std::span<const StagedModule> modules, std::size_t current,
                                                          const DeviceView<const T>& staged) {
  constexpr std::size_t step = Staging::spare_clusters;
  constexpr std::size_t look_ahead = 16;
  const T* coming =
      span_of(staged, modules[std::min(current + look_ahead, modules.size() - 1)].first_cluster, step).data();
  __builtin_prefetch(coming);
  __builtin_prefetch(coming + step / 2);
  __builtin_prefetch(coming + step);
}

/// Copies Staging::spare_clusters slots. For memcpy, GCC uses only half of each AVX2 register.
template <class T>
void copy_step(const T* from, T* to) {
  for (std::size_t at = 0; at < Staging::spare_clusters * sizeof(T); at += sizeof(lanes::Ints))
    lanes::store(reinterpret_cast<std::byte*>(to) + at, lanes::load(reinterpret_cast<const std::byte*>(from) + at));
}

/// Gathers the clusters of many modules in a buffer, so that SIMD instructions can split them into columns.
void copy_in_lanes(std::span<const StagedModule> modules, const DeviceView<const StagedCluster> staged,
                   const Clusters clusters, std::size_t row) {
  constexpr std::size_t step = Staging::spare_clusters;
  constexpr std::size_t flush_at = 256;
  std::array<StagedCluster, flush_at + step> buffer;
  std::size_t waiting = 0;
  const auto flush = [&] {
#if !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep
#endif
    for (std::size_t k = 0; k < waiting; ++k) set_row(clusters, row + k, buffer[k]);
    row += std::exchange(waiting, 0);
  };
  for (std::size_t module = 0; module < modules.size(); ++module) {
    prefetch_slots(modules, module, staged);
    std::size_t slot = modules[module].first_cluster;
    const std::size_t end = modules[module].end_cluster;
    do {
      copy_step(span_of(staged, slot, step).data(), &buffer[waiting]);
      waiting += std::min(step, end - slot);
      if (waiting >= flush_at) flush();
    } while ((slot += step) < end);
  }
  flush();
}

void copy_edges(std::span<const StagedModule> modules, const DeviceView<const EdgeCharges> staged,
                std::span<EdgeCharges> edges) {
  constexpr std::size_t step = Staging::spare_clusters;
  for (std::size_t module = 0, row = 0; module < modules.size(); ++module) {
    prefetch_slots(modules, module, staged);
    const std::size_t first = modules[module].first_cluster;
    const std::size_t count = modules[module].end_cluster - first;
    // Whole steps need fewer branches. The next module overwrites what they copy past this module's end.
    if (row + count + step <= edges.size()) {
      std::size_t done = 0;
      do {
        copy_step(span_of(staged, first + done, step).data(), &edges[row + done]);
      } while ((done += step) < count);
    } else {
      std::ranges::copy(span_of(staged, first, count), edges.subspan(row).begin());
    }
    row += count;
  }
}

void fill_clusters_in_lanes(const ExecSpace& exec, const Staging& staging, const Clusters& clusters,
                            DeviceView<EdgeCharges> edges) {
  for_each_host_chunk("fedreco::pixel::fill_clusters::lanes", exec, clusters.offsets.size() - 1, 1,
                      [&](std::size_t event, std::size_t /*count*/) {
                        const std::size_t row = clusters.offsets(event);
                        copy_in_lanes(staging.modules_of(event), staging.clusters, clusters, row);
                        if (edges.empty()) return;
                        copy_edges(staging.modules_of(event), staging.edges,
                                   span_of(edges, row, clusters.offsets(event + 1) - row));
                      });
}

void fill_digis(const ExecSpace& exec, const Staging& staging, DeviceView<const RowCounts> starts, const Digis& digis) {
  launch(
      "fedreco::pixel::fill_digis", range(exec, staging.modules.size() * module_threads + 1),
      KOKKOS_LAMBDA(int thread) {
        const int i = thread / module_threads;
        const int own = thread % module_threads;
        const auto module = static_cast<std::uint16_t>(i % most_modules);
        if (module == 0 && own == 0) digis.offsets(i / most_modules) = starts(i).digis;
        if (i + 1 == static_cast<int>(starts.size())) return;
        const StagedModule slots = staging.modules(i);
        const auto slot_to_row =
            static_cast<std::int32_t>(starts(i).clusters() - starts(i - module).clusters() - slots.first_cluster);
        for (std::uint32_t slot = slots.first_digi + own, row = starts(i).digis + own; slot < slots.end_digi;
             slot += module_threads, row += module_threads) {
          const StagedDigi staged = staging.digis(slot);
          digis.module(row) = module;
          digis.row(row) = static_cast<std::uint16_t>(row_of(staged.digi.key));
          digis.col(row) = static_cast<std::uint16_t>(col_of(staged.digi.key));
          digis.adc(row) = static_cast<std::uint16_t>(adc_of(staged.digi.signal));
          digis.electrons(row) = static_cast<std::uint16_t>(electrons_of(staged.digi.signal));
          digis.cluster(row) = staged.cluster == no_cluster ? no_cluster : staged.cluster + slot_to_row;
        }
      });
}

}  // namespace

FoundClusters collect(const ExecSpace& exec, const Staging& staging, Extras extras, Workspace& workspace) {
  const DeviceView<const StagedModule> staged = staging.modules;
  const std::size_t events = staged.size() / most_modules;
  const auto [starts, total] = scan_counts<RowCounts>(
      "fedreco::pixel::count_rows", exec, staged.size(), KOKKOS_LAMBDA(int i) { return rows_of(staged(i)); },
      workspace);
  const auto modules = workspace.produce<Modules>(Modules::name, events, total.modules());
  const auto clusters = workspace.produce<Clusters>(Clusters::name, events, total.clusters());
  fill_modules(exec, staging, starts, modules, clusters.offsets);
  const auto edges = workspace.take<EdgeCharges>(extras.edges ? total.clusters() : 0);
  if (workspace.schedule() == Schedule::lanes) {
    fill_clusters_in_lanes(exec, staging, clusters, edges);
  } else {
    fill_clusters_in_threads(exec, staging, starts, clusters, edges);
  }
  if (extras.digis) fill_digis(exec, staging, starts, workspace.produce<Digis>(Digis::name, events, total.digis));
  return {clusters, edges};
}

}  // namespace fedreco::pixel
