#include <gtest/gtest.h>

#include "calo/clusters.hpp"
#include "calo/results.hpp"
#include "calo/towers.hpp"
#include "ecal/reconstruct.hpp"

namespace fedreco::calo {
namespace {

class Runner {
 public:
  explicit Runner(const Tuning& tuning) : workspace(tuning) {}

  Hits upload_hits(const std::vector<EventHits>& events) {
    std::vector<std::int64_t> offsets{0};
    EventHits all;
    for (const EventHits& event : events) {
      all.insert(all.end(), event.begin(), event.end());
      offsets.push_back(std::ssize(all));
    }
    const auto copy = [&](const auto& values) { return make_resident(exec, tables, values); };
    return {copy(offsets), copy(members_of<std::uint32_t>(all, &HitRow::detid)),
            copy(members_of<float>(all, &HitRow::energy)), copy(members_of<float>(all, &HitRow::time)),
            copy(members_of<std::uint32_t>(all, &HitRow::flags))};
  }

  std::vector<CollectionBytes> results() {
    std::vector<CollectionBytes> copies;
    for (const CollectionBytes& product : workspace.products(exec)) copies.push_back(workspace.to_host(exec, product));
    workspace.wait("results", exec);
    return copies;
  }

  ExecSpace exec;
  Arena tables{Memory::device, true};
  Workspace workspace;
};

ClusterRow cluster_at(const CollectionBytes& clusters, std::size_t row, bool has_depth) {
  const auto value = [&](const char* column) -> double { return clusters.values<float>(column)[row]; };
  const double across = std::hypot(value("x"), value("y"));
  EXPECT_NEAR(value("eta"), std::asinh(value("z") / across), 2e-6);
  EXPECT_NEAR(value("phi"), std::atan2(value("y"), value("x")), 2e-6);
  EXPECT_NEAR(value("et") / value("energy"), across / std::hypot(across, value("z")), 1e-6);
  return {clusters.values<std::uint32_t>("seed")[row],
          value("energy"),
          {value("x"), value("y"), value("z")},
          has_depth ? value("depth") : 1,
          value("time"),
          {}};
}

}  // namespace

std::vector<EventClusters> run_clusters(const std::vector<EventHits>& events, const HostCells& cells, bool joins_depths,
                                        const Tuning& tuning, std::size_t* bytes) {
  Runner runner(tuning);
  find_clusters(runner.exec, runner.upload_hits(events), upload(runner.exec, cells, runner.tables),
                {joins_depths, true}, runner.workspace);
  const std::vector<CollectionBytes> results = runner.results();
  if (bytes != nullptr) *bytes = runner.workspace.device_bytes();
  const CollectionBytes& clusters = results.at(0);
  const CollectionBytes& fractions = results.at(1);
  std::vector<EventClusters> found(events.size());
  for (std::size_t event = 0; event < events.size(); ++event) {
    for (auto row = clusters.offsets[event]; row < clusters.offsets[event + 1]; ++row)
      found[event].push_back(cluster_at(clusters, row, cells.calorimeter == Calorimeter::hcal));
    const auto owners = fractions.values<std::int32_t>("cluster");
    const auto hits = fractions.values<std::int32_t>("hit");
    const auto values = fractions.values<float>("fraction");
    for (auto row = fractions.offsets[event]; row < fractions.offsets[event + 1]; ++row)
      found[event].at(owners[row]).fractions.emplace_back(hits[row], values[row]);
    EXPECT_TRUE(
        std::is_sorted(owners.begin() + fractions.offsets[event], owners.begin() + fractions.offsets[event + 1]));
    for (auto row = clusters.offsets[event]; const ClusterRow& cluster : found[event])
      EXPECT_EQ(clusters.values<std::uint32_t>("n_hits")[row++], cluster.fractions.size());
  }
  return found;
}

std::vector<EventTowers> run_towers(const std::vector<EventHits>& ecal, const std::vector<EventHits>& hcal,
                                    const HostTowers& tables, const Tuning& tuning) {
  Runner runner(tuning);
  build_towers(runner.exec, runner.upload_hits(ecal), runner.upload_hits(hcal),
               upload(runner.exec, tables, runner.tables), 0.3F, runner.workspace);
  const std::vector<CollectionBytes> results = runner.results();
  const CollectionBytes& towers = results.at(0);
  std::vector<EventTowers> found;
  for (std::size_t event = 0; event < ecal.size(); ++event) {
    const auto sum = [&](const char* column) {
      return results.at(1).values<float>(column)[results.at(1).offsets[event]];
    };
    found.push_back({{}, sum("met_x"), sum("met_y"), sum("sum_et")});
    for (auto row = towers.offsets[event]; row < towers.offsets[event + 1]; ++row) {
      const auto value = [&](const char* column) { return towers.values<float>(column)[row]; };
      found.back().towers.push_back({towers.values<std::int16_t>("ieta")[row], towers.values<std::int16_t>("iphi")[row],
                                     value("eta"), value("phi"), value("em"), value("had"), value("et")});
    }
  }
  return found;
}

std::vector<std::uint32_t> run_spikes(const EventHits& hits, ecal::SpikeCuts cuts, const Tuning& tuning) {
  Runner runner(tuning);
  const Hits given = runner.upload_hits({hits});
  const auto columns = runner.workspace.produce<ecal::Hits>(ecal::Hits::name, 1, hits.size());
  Kokkos::deep_copy(runner.exec, columns.offsets, given.offsets);
  Kokkos::deep_copy(runner.exec, columns.detid, given.detid);
  Kokkos::deep_copy(runner.exec, columns.energy, given.energy);
  Kokkos::deep_copy(runner.exec, columns.flags, given.flags);
  ecal::flag_spikes(runner.exec, columns, cuts, runner.workspace);
  const auto flags = runner.results().at(0).values<std::uint32_t>("flags");
  return {flags.begin(), flags.end()};
}

}  // namespace fedreco::calo
