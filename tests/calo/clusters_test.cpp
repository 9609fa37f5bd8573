#include "calo/results.hpp"
#include "ecal/endcap_map.hpp"
#include "ecal/flags.hpp"
#include "sim/random.hpp"
#include "support/schedules.hpp"

namespace fedreco::calo {
namespace {

constexpr std::array both{Calorimeter::ecal, Calorimeter::hcal};

const HostCells& cells_of(Calorimeter which) {
  static const std::array cells{Detector().cells(Calorimeter::ecal), Detector().cells(Calorimeter::hcal)};
  return cells.at(static_cast<std::size_t>(which));
}

std::vector<std::uint32_t> detids_of(Calorimeter which) {
  std::vector<std::uint32_t> detids =
      which == Calorimeter::ecal ? ecal::raw_ids() : hcal::ElectronicsMap::from_rules().detids;
  std::erase_if(detids, [](std::uint32_t detid) { return hcal::subdetector_of(detid) == hcal::Subdetector::forward; });
  return detids;
}

/// Hits in a random share of the last cells, in no order. Their energies have a long tail.
EventHits random_hits(Calorimeter which, double occupancy, std::size_t cells, std::uint64_t seed) {
  sim::Random random(seed, 0);
  const std::vector<std::uint32_t> detids = detids_of(which);
  EventHits hits;
  for (const std::uint32_t detid : std::span(detids).last(std::min(cells, detids.size()))) {
    if (random.uniform() > occupancy) continue;
    const double energy = 0.41 * std::pow(random.uniform(), -0.8);
    hits.push_back(
        {detid, static_cast<float>(energy), static_cast<float>(random.below(5) == 0 ? -9999 : random.normal())});
    std::swap(hits.back(), hits[random.below(static_cast<int>(hits.size()))]);
  }
  return hits;
}

/// A cluster that stops one pass earlier or later than in double differs by up to what that pass changes. That is rare.
void expect_like_model(const EventClusters& found, const EventClusters& expected) {
  ASSERT_EQ(members_of<std::uint32_t>(found, &ClusterRow::seed),
            members_of<std::uint32_t>(expected, &ClusterRow::seed));
  std::size_t loose = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    std::map<int, double> surplus = found[i].summed_fractions();
    for (const auto& [hit, fraction] : expected[i].fractions) surplus[hit] -= fraction;
    double worst =
        std::max({std::abs(found[i].energy / expected[i].energy - 1), found[i].distance_to(expected[i].position) / 10,
                  std::abs(found[i].depth - expected[i].depth), std::abs(found[i].time - expected[i].time) / 10});
    for (const auto& [hit, rest] : surplus) worst = std::max(worst, std::abs(rest));
    ASSERT_LT(worst, 1e-2) << "cluster " << i << " has " << found[i].energy << " GeV at " << found[i].time
                           << " ns, and in the model " << expected[i].energy << " GeV at " << expected[i].time << " ns";
    loose += worst > 1e-4 ? 1 : 0;
  }
  EXPECT_LE(loose, found.size() / 200);
}

std::uint32_t barrel(int ieta, int iphi) { return ecal::BarrelId{ieta, iphi}.raw(); }

using CaloClusters = ScheduleTest;

TEST_P(CaloClusters, AreThoseOfTheModelAtAnyOccupancy) {
  for (const Calorimeter which : both) {
    std::vector<EventHits> events{{}};
    for (const double occupancy : {0.05, 0.3, 0.5, 0.9})
      events.push_back(random_hits(which, occupancy, static_cast<std::size_t>(900 / occupancy), 1));
    const auto found = run_clusters(events, cells_of(which), false, GetParam());
    EXPECT_EQ(found, run_clusters(events, cells_of(which), false, other_schedule(GetParam())));
    for (std::size_t event = 0; event < events.size(); ++event) {
      expect_like_model(found[event], model::clusters(events[event], cells_of(which), false));
      EXPECT_EQ(found[event], run_clusters({events[event]}, cells_of(which), false, GetParam()).front());
    }
  }
}

TEST_P(CaloClusters, JoinDepthsAsTheModelDoes) {
  // Cells that are moved a little leave no ties for rounding to decide.
  HostCells cells = cells_of(Calorimeter::hcal);
  sim::Random random(2, 0);
  for (CellPosition& cell : cells.positions) cell.front.x += static_cast<float>(random.normal());
  const std::vector events{
      random_hits(Calorimeter::hcal, 0.03, SIZE_MAX, 3), {}, random_hits(Calorimeter::hcal, 0.2, SIZE_MAX, 4)};
  const auto found = run_clusters(events, cells, true, GetParam());
  EXPECT_EQ(found, run_clusters(events, cells, true, other_schedule(GetParam())));
  for (std::size_t event = 0; event < events.size(); ++event)
    expect_like_model(found[event], model::clusters(events[event], cells, true));
  EXPECT_LT(found[2].size(), model::clusters(events[2], cells, false).size() / 2);
}

TEST_P(CaloClusters, LeaveOutSpikesLateHitsAndRepeatedCells) {
  using namespace ecal::flag;
  const EventHits hits{{barrel(1, 1), 50, 0, weird},          {barrel(1, 11), 50, 0, di_weird},
                       {barrel(1, 21), 2.1F, 9, out_of_time}, {barrel(1, 31), 1.9F, 9, out_of_time},
                       {barrel(1, 41), 3, 0, good},           {barrel(1, 41), 7, 0, good},
                       {barrel(1, 42), 5, 0, dead_front_end}, {barrel(1, 51), 0.2F, 0, good}};
  const EventClusters found = run_clusters({hits}, cells_of(Calorimeter::ecal), false, GetParam()).front();
  EXPECT_EQ(members_of<std::uint32_t>(found, &ClusterRow::seed), (std::vector{barrel(1, 31), barrel(1, 41)}));
  EXPECT_EQ(members_of<float>(found, &ClusterRow::energy), (std::vector{1.9F, 3.0F}));
}

TEST_P(CaloClusters, ALoneSeedTakesALongTailOnlyAsFarAsItReaches) {
  // The second event is a wide plateau, where no crystal has enough of the energy for a logarithmic weight.
  std::vector<EventHits> events(2);
  for (int i = 0; i < 30; ++i)
    events[0].push_back({barrel(40, 355 + i - (i > 5 ? 360 : 0)), 2000 / std::pow(1.3F, static_cast<float>(i))});
  for (int i = 0; i < 19 * 19; ++i) events[1].push_back({barrel(1 + i / 19, 1 + i % 19), i == 180 ? 0.24F : 0.2F});
  const auto found = run_clusters(events, cells_of(Calorimeter::ecal), false, GetParam());
  for (const std::size_t event : {0, 1}) {
    expect_like_model(found[event], model::clusters(events[event], cells_of(Calorimeter::ecal), false));
    ASSERT_EQ(found[event].size(), 1);
    EXPECT_LT(found[event][0].fractions.size(), events[event].size() / 2);
  }
}

FEDRECO_ON_EVERY_TEAM_SIZE(CaloClusters);

using CaloFullDetector = ScheduleTest;

/// Unless `is_stable`, the energies in HE are only checked by their sum.
void expect_all_energy_in_clusters(const EventHits& hits, Calorimeter which, bool is_stable, const Tuning& tuning) {
  EventClusters found;
  for (const std::size_t size : {hits.size() / 10, hits.size()}) {
    std::size_t bytes = 0;
    found = run_clusters({{hits.data(), hits.data() + size}}, cells_of(which), false, tuning, &bytes).front();
    std::cout << size << " hits, " << found.size() << " clusters, " << bytes / size << " bytes per hit\n";
    EXPECT_LT(bytes, 1200 * size);
  }
  EXPECT_EQ(found, run_clusters({hits}, cells_of(which), false, other_schedule(tuning)).front());
  EventClusters expected = model::clusters(hits, cells_of(which), false);
  for (std::size_t i = 0; !is_stable && i < std::min(found.size(), expected.size()); ++i) {
    if (hcal::subdetector_of(found[i].seed) == hcal::Subdetector::endcap && found[i].seed == expected[i].seed)
      expected[i] = found[i];
  }
  expect_like_model(found, expected);
  for (const EventClusters& clusters : {found, run_clusters({hits}, cells_of(which), true, tuning).front()}) {
    double surplus = 0;
    for (const ClusterRow& cluster : clusters) surplus += cluster.energy;
    for (const HitRow& hit : hits) surplus -= hit.energy;
    EXPECT_NEAR(surplus / static_cast<double>(hits.size()), 0, 1e-5);
  }
}

TEST_P(CaloFullDetector, EveryCellIsLit) {
  for (const Calorimeter which : both)
    expect_all_energy_in_clusters(random_hits(which, 1, SIZE_MAX, 5), which, true, GetParam());
}

// Where cells are smaller than a shower, equal seeds are an unstable balance, and rounding decides which of them grow.
TEST_P(CaloFullDetector, AllEnergiesAreEqual) {
  for (const Calorimeter which : both) {
    EventHits hits = random_hits(which, 1, SIZE_MAX, 6);
    for (HitRow& hit : hits) hit.energy = 2;
    expect_all_energy_in_clusters(hits, which, false, GetParam());
  }
}

FEDRECO_ON_BOTH_SCHEDULES(CaloFullDetector);

}  // namespace
}  // namespace fedreco::calo
