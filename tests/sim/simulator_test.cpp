#include "sim/simulator.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "pixel/results.hpp"

namespace fedreco::sim {
namespace {

TEST(Simulator, HasEveryRocOn108Feds) {
  const pixel::Cabling& cabling = pixel::Detector::builtin().cabling;
  EXPECT_NO_THROW(cabling.validate());
  EXPECT_EQ(cabling.rocs.size(), 29696);
  EXPECT_EQ(cabling.feds().size(), 108);
  EXPECT_EQ(cabling.feds().back(), 1338);
}

TEST(Simulator, DependsOnTheSeedAndTheIndexAlone) {
  const Simulator simulator({5, 7});
  const Fragments third = simulator.event(3).raw.fragments;
  EXPECT_FALSE(simulator.event(4).raw.fragments == third);
  EXPECT_TRUE(Simulator({5, 7}).event(3).raw.fragments == third);
  EXPECT_FALSE(Simulator({5, 8}).event(3).raw.fragments == third);
}

TEST(Simulator, PacksItsPixelsInReadoutOrder) {
  const SimulatedEvent event = Simulator({.pileup = 10, .with_calorimeters = false}).event(0);
  for (const daq::RawFragment& fragment : event.raw.fragments) {
    std::vector<std::uint32_t> double_columns;
    for (std::size_t at = 8; at + 8 < fragment.bytes.size(); at += 4) {
      if (const auto word = load<std::uint32_t>(fragment.bytes, at); word != 0) double_columns.push_back(word >> 16U);
    }
    EXPECT_TRUE(std::ranges::is_sorted(double_columns));
  }
  const pixel::EventResult unpacked = pixel::model::reconstruct(event.raw.fragments, pixel::Detector::builtin());
  ASSERT_EQ(unpacked.digis.size(), event.pixels.pixels.size());
  for (std::size_t i = 0; i < unpacked.digis.size(); ++i) {
    const pixel::DigiRow& digi = unpacked.digis[i];
    ASSERT_EQ(pixel::make_key(digi[0], digi[1], digi[2]), event.pixels.pixels[i].key);
    ASSERT_EQ(digi[3], event.pixels.pixels[i].adc);
  }
}

TEST(Simulator, GivesRealisticClustersAtPileup50) {
  constexpr int events = 40;
  const Simulator simulator({.pileup = 50, .with_calorimeters = false});
  double digis = 0;
  double clusters = 0;
  double charge = 0;
  double true_charge = 0;
  for (int index = 0; index < events; ++index) {
    const SimulatedEvent event = simulator.event(index);
    const auto result = pixel::reconstruct_events({event.raw.fragments}, pixel::Detector::builtin(), {}).front();
    digis += static_cast<double>(result.digis.size());
    clusters += static_cast<double>(result.clusters.size());
    for (const pixel::ClusterRow& cluster : result.clusters) charge += static_cast<double>(cluster[2]);
    true_charge += std::accumulate(event.pixels.truth.charge.begin(), event.pixels.truth.charge.end(), 0.0);
  }
  EXPECT_NEAR(digis / events, 60000, 5000);
  EXPECT_NEAR(digis / clusters, 3.8, 0.4);        // The reference event from CMS has 3.78.
  EXPECT_NEAR(charge / true_charge, 0.98, 0.02);  // Thresholds and the ADC's range lose a little charge.
}

}  // namespace
}  // namespace fedreco::sim
