#include <numeric>

#include "calo_events.hpp"
#include "rounds.hpp"

namespace fedreco::benchmark {
namespace {

using calo::Calorimeter;

/// Counts the clusters of the baseline that fedreco lacks, or whose energy differs by more than 1e-4.
std::size_t count_differing(const JobRunner& runner, std::string_view name,
                            const std::vector<calo::EventClusters>& expected) {
  std::size_t differing = 0;
  for (std::size_t event = 0; event < expected.size(); ++event) {
    const auto seeds = runner.values<std::uint32_t>(name, "seed", event);
    const auto energies = runner.values<float>(name, "energy", event);
    for (const calo::ClusterRow& cluster : expected[event]) {
      const std::size_t row = std::ranges::find(seeds, cluster.seed) - seeds.begin();
      differing += row == seeds.size() || std::abs(energies[row] / cluster.energy - 1) > 1e-4 ? 1 : 0;
    }
  }
  return differing;
}

}  // namespace

bool run_calo(int rounds) {
  const std::size_t event_count = Backend::is_gpu() ? 128 : 32;
  CaloEvents events(event_count);
  JobRunner& runner = events.runner;
  const calo::Detector detector;
  const std::array cells{detector.cells(Calorimeter::ecal), detector.cells(Calorimeter::hcal)};
  const calo::HostTowers towers = detector.towers();

  std::array<std::vector<calo::EventClusters>, 2> clusters;
  std::vector<calo::EventTowers> sums;
  Rounds figures;
  for (int round = 0; round < rounds; ++round) {
    const auto milliseconds = [&](double seconds) { return 1e3 * seconds / static_cast<double>(event_count); };
    double theirs = 0;
    const auto time_baseline = [&](const char* step, auto& results, const auto& work) {
      results.clear();
      const Stopwatch watch;
      for (std::size_t event = 0; event < event_count; ++event) results.push_back(work(event));
      theirs += watch.seconds();
      figures.add(fmt::format("baseline {}, ms per event", step), milliseconds(watch.seconds()));
    };
    constexpr auto precision = calo::model::Precision::as_cmssw;
    time_baseline("ecal_clusters", clusters[0],
                  [&](std::size_t i) { return calo::model::clusters(events.ecal[i], cells[0], true, precision); });
    time_baseline("hcal_clusters", clusters[1],
                  [&](std::size_t i) { return calo::model::clusters(events.hcal[i], cells[1], true, precision); });
    time_baseline("towers", sums,
                  [&](std::size_t i) { return calo::model::towers(events.ecal[i], events.hcal[i], towers); });

    runner.timers = {};
    runner.process(events.input);
    double ours = 0;
    for (const char* step : {"ecal_spikes", "ecal_clusters", "hcal_clusters", "towers"}) {
      ours += seconds_in(runner.timers, step);
      figures.add(fmt::format("{}, ms per event", step), milliseconds(seconds_in(runner.timers, step)));
    }
    const double others = std::reduce(runner.timers.values.begin(), runner.timers.values.end()) - ours;
    figures.add("all other steps, ms per event", milliseconds(others));
    figures.add("speed-up of the four over the baseline", theirs / ours);
    figures.add("what they add to the other steps, %", 100 * ours / others);
  }

  const std::size_t count = runner["ecal/clusters"].rows() + runner["hcal/clusters"].rows();
  const std::size_t differing =
      count_differing(runner, "ecal/clusters", clusters[0]) + count_differing(runner, "hcal/clusters", clusters[1]);
  double worst_met = 0;
  for (std::size_t event = 0; event < event_count; ++event)
    worst_met =
        std::max(worst_met, std::abs(runner.values<float>("calo/sums", "met_x", event).at(0) - sums[event].met_x));
  fmt::print("Clusters and towers: {} events at pile-up 60, {} clusters and {} towers per event\n", event_count,
             count / event_count, runner["calo/towers"].rows() / event_count);
  figures.print();
  // Rounding decides links between depths that are exact ties, and in which pass a slow cluster stops.
  fmt::print("  {} of {} clusters differ from the baseline's by over 1e-4, and missing ET by up to {:.1g} GeV.\n",
             differing, count, worst_met);
  return 200 * differing < count && worst_met < 0.31;
}

}  // namespace fedreco::benchmark
