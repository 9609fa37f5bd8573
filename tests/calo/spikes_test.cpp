#include "calo/results.hpp"
#include "ecal/flags.hpp"
#include "support/schedules.hpp"

namespace fedreco::calo {
namespace {

using ecal::SpikeCuts;
using namespace ecal::flag;

class EcalSpikes : public ScheduleTest {
 protected:
  /// The flags of a crystal with its four neighbours, of which the first may have more energy.
  static std::uint32_t flags_of(std::uint32_t detid, float energy, float each, SpikeCuts cuts = SpikeCuts::run2,
                                float first = 0) {
    EventHits hits{{detid, energy, 0, good | gain_6}};
    for (const auto& [a, b] : {std::pair(0, 1), {0, -1}, {1, 0}, {-1, 0}}) {
      if (const std::uint32_t other = ecal::moved_by(detid, a, b))
        hits.push_back({other, std::max(each, b == 1 ? first : 0)});
    }
    return run_spikes(hits, cuts, GetParam()).front() ^ gain_6;
  }

  static constexpr std::uint32_t inside = ecal::BarrelId{-30, 10}.raw();
};

// At 100 GeV the four neighbours need 6% of the energy, and in Run 1 5.6%.
TEST_P(EcalSpikes, AHitWithoutAShowerIsWeird) {
  EXPECT_EQ(flags_of(inside, 100, 1.52F), good);
  EXPECT_EQ(flags_of(inside, 100, 1.48F), weird);
  EXPECT_EQ(flags_of(inside, 100, 1.48F, SpikeCuts::run1), good);
  EXPECT_EQ(flags_of(inside, 100, 1.38F, SpikeCuts::run1), weird);
  EXPECT_EQ(flags_of(inside, 100, 0, SpikeCuts::off), good);
  EXPECT_EQ(flags_of(inside, 3.9F, 0), good);
  EXPECT_EQ(flags_of(inside, 4.1F, 0.079F), weird);
  EXPECT_EQ(flags_of(inside, 4.1F, 0.081F), good);
}

TEST_P(EcalSpikes, TheCutsAreLooserAtCracks) {
  for (const ecal::BarrelId id : {ecal::BarrelId{1, 10}, {-25, 10}, {45, 10}, {30, 20}, {-30, 21}, {30, 360}}) {
    EXPECT_EQ(flags_of(id.raw(), 100, 0.7F), good) << id.ieta << " " << id.iphi;
    EXPECT_EQ(flags_of(id.raw(), 100, 0.5F), weird);
    EXPECT_EQ(flags_of(id.raw(), 7, 0), weird);
    EXPECT_EQ(flags_of(id.raw(), 7, 0, SpikeCuts::run1), good);
  }
  EXPECT_EQ(flags_of(ecal::BarrelId{26, 10}.raw(), 100, 0.7F), weird);
}

TEST_P(EcalSpikes, APairWithoutAShowerIsDiWeird) {
  EXPECT_EQ(flags_of(inside, 30, 0.6F, SpikeCuts::run2, 20), di_weird);
  EXPECT_EQ(flags_of(inside, 30, 0.7F, SpikeCuts::run2, 20), good);
  EXPECT_EQ(flags_of(inside, 9, 0, SpikeCuts::run2, 8), good);
}

TEST_P(EcalSpikes, TheEndcapsHaveTheirOwnCutsAndNoPairs) {
  const std::uint32_t endcap = ecal::EndcapId{25, 40, 1}.raw();
  EXPECT_EQ(flags_of(endcap, 14, 0), good);
  EXPECT_EQ(flags_of(endcap, 100, 0.67F), weird);
  EXPECT_EQ(flags_of(endcap, 100, 0.7F), good);
  EXPECT_EQ(flags_of(endcap, 100, 0, SpikeCuts::run2, 90), good);
  EXPECT_EQ(flags_of(ecal::EndcapId{1, 50, -1}.raw(), 100, 0.4F), good);
}

FEDRECO_ON_BOTH_SCHEDULES(EcalSpikes);

}  // namespace
}  // namespace fedreco::calo
