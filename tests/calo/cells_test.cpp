#include <gtest/gtest.h>

#include <set>

#include "calo/results.hpp"
#include "detectors/calo/table_files.hpp"
#include "ecal/endcap_map.hpp"
#include "support/csv.hpp"
#include "support/reference_data.hpp"

namespace fedreco::calo {
namespace {

using Places = std::set<int>;

int he_place(int ieta, int iphi) { return hcal_place_of(hcal::CellId{hcal::Subdetector::endcap, ieta, iphi, 2}.raw()); }

/// The close neighbours, and the others.
std::pair<Places, Places> neighbours_of(const HostCells& cells, int place) {
  std::pair<Places, Places> found;
  for (int i = 0; const int step : cells.steps_from(place))
    (i++ < cells.cuts[place].close_neighbours ? found.first : found.second).insert(place + step);
  return found;
}

TEST(CaloCells, EveryCellHasItsOwnPlaceAndTouchingIsMutual) {
  for (const auto& [which, count] : {std::pair(Calorimeter::ecal, ecal::crystal_count),
                                     {Calorimeter::hcal, 4 * 32 * 72 + 7 * 2 * (5 * 72 + 9 * 36)}}) {
    const HostCells cells = Detector().cells(which);
    EXPECT_EQ(std::ranges::count_if(cells.cuts, [](const CellCuts& cuts) { return std::isfinite(cuts.threshold); }),
              count);
    std::set<std::pair<int, int>> links;
    for (int place = 0; place < std::ssize(cells.cuts); ++place) {
      if (!std::isfinite(cells.cuts[place].threshold)) continue;
      for (const int step : cells.steps_from(place)) ASSERT_TRUE(links.emplace(place, place + step).second);
    }
    for (const auto& [from, to] : links) ASSERT_TRUE(from != to && links.contains({to, from})) << from << " " << to;
  }
}

TEST(CaloCells, WideAndNarrowCellsMeetAsInCmssw) {
  const HostCells cells = Detector().cells(Calorimeter::hcal);
  for (const int side : {-1, 1}) {
    const auto at = [&](int ring, int iphi) { return he_place(side * ring, iphi); };
    EXPECT_EQ(neighbours_of(cells, at(21, 1)), std::pair(Places{at(20, 1), at(22, 1), at(21, 71), at(21, 3)},
                                                         Places{at(20, 72), at(20, 2), at(22, 71), at(22, 3)}));
    EXPECT_EQ(neighbours_of(cells, at(20, 1)),
              std::pair(Places{at(19, 1), at(21, 1), at(20, 72), at(20, 2)}, Places{at(19, 72), at(19, 2)}));
    EXPECT_EQ(neighbours_of(cells, at(20, 72)), std::pair(Places{at(19, 72), at(21, 71), at(20, 71), at(20, 1)},
                                                          Places{at(19, 71), at(19, 1), at(21, 1)}));
  }
}

TEST(CaloCells, ThresholdsFollowTheYearUnlessACellHasItsOwn) {
  using enum hcal::Subdetector;
  const auto pair_of = [](int year, hcal::CellId id, const hcal::Constants& by_cell = no_hcal_thresholds) {
    const Thresholds own = HcalThresholds(year, by_cell).of(id);
    return std::pair(own.hit, own.seed);
  };
  EXPECT_EQ(pair_of(2017, {endcap, 20, 1, 1}), std::pair(0.8F, 1.1F));
  EXPECT_EQ(pair_of(2018, {endcap, 20, 1, 1}), std::pair(0.1F, 0.1375F));
  EXPECT_EQ(pair_of(2018, {endcap, 20, 1, 2}), std::pair(0.2F, 0.275F));
  EXPECT_EQ(pair_of(2018, {barrel, 1, 1, 1}), std::pair(0.8F, 1.0F));
  EXPECT_EQ(pair_of(2022, {barrel, 1, 1, 2}), std::pair(0.2F, 0.25F));
  EXPECT_EQ(pair_of(2025, {barrel, 1, 1, 1}), std::pair(0.4F, 0.6F));
  hcal::Constants given(hcal::Constant::thresholds);
  given.add(hcal::CellId{barrel, 1, 1, 1}.raw(), std::array{2.0, 3.0});
  EXPECT_EQ(pair_of(2025, {barrel, 1, 1, 1}, given), std::pair(2.0F, 3.0F));
  EXPECT_EQ(pair_of(2025, {barrel, 1, 2, 1}, given), std::pair(0.4F, 0.6F));
}

using Reference_calo_geometry = WithReferenceData<>;

TEST_F(Reference_calo_geometry, TheListOfCrystalsGivesCmsswsPositionsAndAxes) {
  const EcalGeometry listed = io::read_ecal_geometry(reference_data() / "ecal/detid_geom.dat.gz");
  const EcalGeometry nominal = EcalGeometry::nominal();
  for (int i = 0; i < ecal::crystal_count; ++i)
    ASSERT_LT((listed.fronts[i] - nominal.fronts[i]).norm2(), i < ecal::barrel_count ? 2 * 2 : 5 * 5) << i;
  // The recorded events have another alignment.
  const Csv hits(reference_data() / "run1/calo_hits.csv.gz");
  for (std::size_t row = 0; row < hits.size(); ++row) {
    const int crystal = ecal::dense_index_of(static_cast<std::uint32_t>(hits.real(row, "detid")));
    if (crystal < 0 || !hits.text(row, "event").starts_with("run1")) continue;
    const Point front{hits.single(row, "x"), hits.single(row, "y"), hits.single(row, "z")};
    const Point axis{hits.single(row, "axis_x"), hits.single(row, "axis_y"), hits.single(row, "axis_z")};
    const bool is_barrel = crystal < ecal::barrel_count;
    ASSERT_LT(std::sqrt((listed.fronts[crystal] - front).norm2()), is_barrel ? 0.7 : 3) << row;
    ASSERT_LT(std::sqrt((listed.axes[crystal] - axis).norm2()), (is_barrel ? 0.35 : 0.7) * degree) << row;
  }
}

}  // namespace
}  // namespace fedreco::calo
