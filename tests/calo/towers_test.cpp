#include "calo/results.hpp"
#include "ecal/endcap_map.hpp"
#include "ecal/flags.hpp"
#include "sim/random.hpp"
#include "support/schedules.hpp"

namespace fedreco::calo {
namespace {

using CaloTowers = ScheduleTest;

TEST_P(CaloTowers, AreThoseOfTheModelAtAnyOccupancy) {
  const HostTowers tables = Detector().towers();
  sim::Random random(1, 0);
  std::vector<EventHits> ecal;
  std::vector<EventHits> hcal;
  for (const double occupancy : {0.02, 0.0, 1.0}) {
    const auto add = [&](EventHits& hits, std::uint32_t detid) {
      if (random.uniform() < occupancy)
        hits.push_back({detid, static_cast<float>(3 * random.exponential() - 1), 0, 1U << random.below(18)});
    };
    ecal.emplace_back();
    hcal.emplace_back();
    for (const std::uint32_t detid : ecal::raw_ids()) add(ecal.back(), detid);
    for (const hcal::CellId id : hcal_cells()) add(hcal.back(), id.raw());
  }
  const std::vector<EventTowers> found = run_towers(ecal, hcal, tables, GetParam());
  EXPECT_EQ(found, run_towers(ecal, hcal, tables, other_schedule(GetParam())));
  for (std::size_t event = 0; event < found.size(); ++event) {
    const EventTowers expected = model::towers(ecal[event], hcal[event], tables);
    ASSERT_EQ(found[event].towers.size(), expected.towers.size());
    for (std::size_t i = 0; const TowerRow& own : found[event].towers) {
      const TowerRow& other = expected.towers[i++];
      ASSERT_EQ(std::pair(own.ieta, own.iphi), std::pair(other.ieta, other.iphi));
      for (const auto member : {&TowerRow::eta, &TowerRow::phi, &TowerRow::em, &TowerRow::had, &TowerRow::et})
        ASSERT_NEAR(own.*member, other.*member, 1e-4) << own.ieta << " " << own.iphi;
    }
    for (const auto member : {&EventTowers::met_x, &EventTowers::met_y, &EventTowers::sum_et})
      EXPECT_NEAR(found[event].*member, expected.*member, 1e-6 * expected.sum_et);
  }
}

TEST_P(CaloTowers, TakeFibresDeepCellsAndNoiseAsCmsswDoes) {
  using enum hcal::Subdetector;
  const auto cell = [](hcal::CellId id, float energy) { return HitRow{id.raw(), energy}; };
  const auto crystal = [](int iphi, float energy, std::uint32_t flags = 0) {
    return HitRow{ecal::BarrelId{3, iphi}.raw(), energy, 0, flags};
  };
  const EventHits ecal{crystal(11, 1), crystal(12, -0.25F), crystal(13, -0.05F), crystal(14, 90, ecal::flag::weird),
                       crystal(21, 0.15F)};
  const EventHits hcal{cell({outer, 1, 1, 4}, 9),     cell({endcap, 28, 3, 4}, 4),  cell({forward, 29, 5, 1}, 1),
                       cell({forward, 30, 5, 1}, 10), cell({forward, 30, 5, 2}, 3), cell({forward, 41, 71, 2}, 2)};
  std::vector<std::tuple<int, int, double, double>> found;
  const EventTowers event = run_towers({ecal}, {hcal}, Detector().towers(), GetParam()).front();
  for (const TowerRow& own : event.towers) found.emplace_back(own.ieta, own.iphi, own.em, own.had);
  EXPECT_EQ(found, (decltype(found){{1, 1, 0.75, 0}, {28, 3, 0, 2}, {29, 3, 0, 2}, {30, 5, 8, 6}, {41, 71, -2, 4}}));
}

FEDRECO_ON_EVERY_TEAM_SIZE(CaloTowers);

}  // namespace
}  // namespace fedreco::calo
