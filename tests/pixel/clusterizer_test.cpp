#include <random>

#include "pixel/results.hpp"
#include "support/schedules.hpp"

namespace fedreco::pixel {
namespace {

using DigiList = std::vector<CalibratedDigi>;

CalibratedDigi digi(int module, int row, int col, int electrons) {
  const auto narrow = [](int value) { return static_cast<std::uint16_t>(value); };
  return {narrow(module), narrow(row), narrow(col), narrow(electrons), static_cast<std::uint8_t>(row + col)};
}

class Clusterizer : public ScheduleTest {
 protected:
  /// Runs the kernels, and compares their result with the flood fill.
  static EventResult checked(const DigiList& digis, Thresholds thresholds = {}) {
    EventResult result = cluster_events({digis}, thresholds, GetParam()).front();
    expect_same(result, model::cluster(digis, thresholds));
    return result;
  }
};

void add_module_42(int scenario, DigiList& digis) {
  const auto add = [&](int row, int col, int electrons) { digis.push_back(digi(42, row, col, electrons)); };
  add(10, 10, scenario == 0 ? 100 : 5000);
  add(10, 0, 5000);
  add(10, 415, 5000);
  for (const int col : {2, 1}) add(90, col, 5000);
  for (const int col : {415, 414}) add(90, col, 2500);
  for (int i = 20; i <= 24; ++i) add(i, i, 1000);
  digis.emplace_back();
  for (int i = 45; i >= 41; --i) add(i, i, 1000);
  for (const int i : {21, 25, 23, 24, 22}) add(i, 20 + i, 1000);
  for (const int row : {21, 25, 23, 24, 22}) add(row, 100, scenario == 2 ? 100 : 1000);
  for (const int row : {22, 24}) add(row, 101, 1000);
}

void add_odd_module(int scenario, int module, DigiList& digis) {
  const bool uneven = module / 10 % 2 == 1;
  const int even_charge = scenario == 2 ? 10 : 1000;
  if (module / 20 % 2 == 1) digis.emplace_back();
  for (int x = 0; x < 40; x += 4) {
    for (const int k : {7, 2, 9, 0, 5, 3, 8, 1, 6, 4}) {
      digis.push_back(digi(module, x, x + k, uneven ? 100 : even_charge));
      const int col = x + 11 - k;
      if (uneven || col != x + 5) digis.push_back(digi(module, x + 1, col, uneven ? 1000 : even_charge));
    }
  }
}

/// The input of CMSSW's clusterizer test, from its description.
DigiList cmssw_scenario(int scenario) {
  DigiList digis;
  for (int i = 0; i < 1000 && scenario % 2 == 1; ++i) digis.push_back(digi(666, i / 134 * 3, i % 134 * 3, 1000));
  add_module_42(scenario, digis);
  digis.push_back(digi(0, 10, 10, 5000));
  for (int module = 11; module < 1800; module += 2) add_odd_module(scenario, module, digis);
  return digis;
}

TEST_P(Clusterizer, GivesTheCountsOfCmsswsFiveScenarios) {
  struct Counts {
    std::size_t slots, modules, found, kept;
  };
  const std::vector<Counts> expected{{175031, 897, 8960, 8959},
                                     {176031, 898, 9960, 8960},
                                     {175031, 897, 8960, 4510},
                                     {176031, 898, 9960, 8960},
                                     {175031, 897, 8960, 8960}};
  for (int scenario = 0; scenario < 5; ++scenario) {
    SCOPED_TRACE(scenario);
    const DigiList digis = cmssw_scenario(scenario);
    const EventResult result = cluster_events({digis}, {}, GetParam()).front();
    EXPECT_EQ(digis.size(), expected[scenario].slots);
    EXPECT_EQ(result.modules.size(), expected[scenario].modules);
    EXPECT_EQ(cluster_events({digis}, {0, 0}, GetParam()).front().clusters.size(), expected[scenario].found);
    ASSERT_EQ(result.clusters.size(), expected[scenario].kept);

    // Cluster numbers have no gaps. Each digi's cluster is in its own module, and the noise of module 666 is in none.
    std::vector<std::int64_t> sizes(result.clusters.size());
    for (const DigiRow& row : result.digis) {
      if (row[5] < 0) continue;
      ASSERT_NE(row[0], 666);
      ASSERT_EQ(result.clusters.at(row[5])[0], row[0]);
      ++sizes[row[5]];
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) ASSERT_EQ(sizes[i], result.clusters[i][1]);
  }
}

/// Patches of pixels, from sparse to so dense that they form one large cluster. Some are on the module's edges.
DigiList random_patches(std::mt19937& random, bool with_duplicates) {
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  DigiList digis;
  const int first_module = std::array{0, 88, 1000, 1836}.at(below(4));
  for (int module = first_module; module < first_module + 20; module += 1 + below(3)) {
    const int rows = 1 + below(below(4) == 0 ? 40 : 8);
    const int columns = 1 + below(below(4) == 0 ? 60 : 12);
    const int top = std::clamp(below(240) - 40, 0, 160 - rows);
    const int left = std::clamp(below(620) - 100, 0, 416 - columns);
    const int percent = 5 + below(65);
    const std::ptrdiff_t first = std::ssize(digis);
    for (int i = 0; i < rows * columns; ++i) {
      if (below(100) >= percent) continue;
      const int copies = with_duplicates && below(20) == 0 ? 2 + below(3) : 1;
      for (int copy = 0; copy < copies; ++copy)
        digis.push_back(digi(module, top + i % rows, left + i / rows, 500 * below(9)));
    }
    if (below(4) != 0) std::shuffle(digis.begin() + first, digis.end(), random);
  }
  if (below(8) == 0) std::shuffle(digis.begin(), digis.end(), random);
  return digis;
}

TEST_P(Clusterizer, AgreesWithAFloodFillOnRandomPatches) {
  std::mt19937 random(20240601);
  std::vector<DigiList> events;
  events.reserve(150);
  for (int i = 0; i < 150; ++i) events.push_back(random_patches(random, i % 5 == 0));
  const std::vector<EventResult> results = cluster_events(events, {}, GetParam());
  for (std::size_t i = 0; i < events.size() && !HasFailure(); ++i) {
    SCOPED_TRACE(i);
    expect_same(results[i], model::cluster(events[i], {}));
  }
}

TEST_P(Clusterizer, MorphingClosesAGapOnlyAtTheEndsOfTheInnerLadders) {
  DigiList digis;
  std::vector<int> closed;
  for (int module = 0; module < most_modules; ++module) {
    for (const int col : {10, 11, 13, 14}) digis.push_back(digi(module, 40, col, 3000));
  }
  const EventResult result = cluster_events({digis}, {}, GetParam(), true).front();
  for (const ClusterRow& cluster : result.clusters) {
    if (cluster[1] == 2) continue;
    EXPECT_EQ(cluster, (ClusterRow{cluster[0], 4, 12000, 40, 40, 10, 14}));
    closed.push_back(static_cast<int>(cluster[0]));
  }
  EXPECT_EQ(result.digis.size(), digis.size());
  ASSERT_EQ(closed.size(), 12 * 4 + 28 * 2);
  EXPECT_EQ(std::vector(closed.begin() + 44, closed.begin() + 52), (std::vector{88, 89, 94, 95, 96, 103, 104, 111}));
  EXPECT_EQ(closed.back(), 319);
}

TEST_P(Clusterizer, MorphingAgreesWithDilationAndErosionOnSparsePatches) {
  std::mt19937 random(2025);
  std::vector<DigiList> events(120);
  for (std::size_t i = 0; i < events.size(); ++i) {
    for (const int module : {0, 1, 2, 7, 8, 103}) {
      // Patches in the corners test the module's edges.
      const int top = std::array{0, 70, 140}.at(random() % 3);
      const int left = std::array{0, 200, 386}.at(random() % 3);
      const auto percent = 2 + random() % 14;
      const std::ptrdiff_t first = std::ssize(events[i]);
      for (int k = 0; k < 20 * 30; ++k) {
        if (random() % 100 < percent) events[i].push_back(digi(module, top + k % 20, left + k / 20, 700 + k));
      }
      std::shuffle(events[i].begin() + first, events[i].end(), random);
    }
    // A duplicate makes the lane schedule take its path for sorted digis.
    if (i % 4 == 0) events[i].push_back(events[i].front());
  }
  const std::vector<EventResult> results = cluster_events(events, {}, GetParam(), true);
  for (std::size_t i = 0; i < events.size() && !HasFailure(); ++i) {
    SCOPED_TRACE(i);
    expect_same(results[i], model::cluster(events[i], {}, true));
  }
}

TEST_P(Clusterizer, FollowsASnakeThroughAWholeModule) {
  DigiList digis;
  for (int row = 0; row < 160; ++row) {
    for (int col = 0; col < 416; ++col) {
      if (row % 2 == 0 || col == (row % 4 == 1 ? 415 : 0)) digis.push_back(digi(7, row, col, 10));
    }
  }
  std::shuffle(digis.begin(), digis.end(), std::mt19937(1));
  EXPECT_EQ(checked(digis).clusters, (std::vector<ClusterRow>{{7, 33360, 333600, 0, 159, 0, 415}}));
}

TEST_P(Clusterizer, KeepsAClusterExactlyOnItsLayersThreshold) {
  const DigiList digis{digi(95, 0, 0, 2000), digi(95, 0, 2, 1999), digi(96, 0, 0, 4000), digi(96, 0, 2, 3999)};
  EXPECT_EQ(checked(digis).clusters, (std::vector<ClusterRow>{{95, 1, 2000, 0, 0, 0, 0}, {96, 1, 4000, 0, 0, 0, 0}}));
}

TEST_P(Clusterizer, JoinsNothingAroundEdgesOrAcrossModules) {
  const DigiList digis{digi(3, 159, 7, 9000), digi(3, 0, 8, 9000),   digi(3, 159, 415, 9000),
                       digi(4, 0, 0, 9000),   digi(4, 159, 0, 9000), digi(4, 158, 415, 9000)};
  EXPECT_EQ(checked(digis).clusters.size(), 6);
}

TEST_P(Clusterizer, SplitsAClusterWhereADuplicateIsDropped) {
  const DigiList digis{digi(5, 1, 1, 9000), digi(5, 1, 2, 9000), digi(5, 1, 3, 9000), digi(5, 1, 2, 100)};
  EXPECT_EQ(checked(digis).modules, (std::vector<ModuleRow>{{5, 0, 2, 2}}));
}

FEDRECO_ON_EVERY_SCHEDULE(Clusterizer);

}  // namespace
}  // namespace fedreco::pixel
