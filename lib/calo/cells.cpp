#include "calo/cells.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace fedreco::calo {
namespace {

/// Takes the cells by rising detid.
class CellLister {
 public:
  CellLister(Calorimeter calorimeter, int places)
      : cells_{calorimeter, std::vector<CellCuts>(places), std::vector<CellPosition>(places), {}} {}

  /// The close neighbours come first among the places of the `neighbours`.
  void add(int place, CellCuts cuts, const CellPosition& position, std::vector<std::int32_t>& neighbours) {
    for (std::int32_t& other : neighbours) other -= place;
    const auto [stencil, is_new] = stencils_.try_emplace(neighbours, static_cast<std::int16_t>(stencils_.size()));
    if (is_new) {
      SparseRows& rows = cells_.neighbours;
      rows.columns.insert(rows.columns.end(), neighbours.begin(), neighbours.end());
      rows.starts.push_back(static_cast<std::int32_t>(rows.columns.size()));
    }
    neighbours.clear();
    cuts.rank = rank_++;
    cuts.stencil = stencil->second;
    cells_.cuts[place] = cuts;
    cells_.positions[place] = position;
  }

  HostCells finish() { return std::move(cells_); }

 private:
  HostCells cells_;
  std::map<std::vector<std::int32_t>, std::int16_t> stencils_;
  int rank_ = 0;
};

/// Lists the places of the cells that share a side with this one, or of those that share a corner. Where the cells
/// become twice as wide, a wide cell has one narrow cell as its side and two as corners, as in CMSSW since 2023.
void add_neighbours(hcal::CellId id, bool at_corners, std::vector<std::int32_t>& places) {
  const auto offer = [&](int ieta, int iphi) {
    const int place =
        hcal_place_of(hcal::CellId{id.subdetector, ieta, covering_iphi(std::abs(ieta), iphi), id.depth}.raw());
    if (place < central_places) places.push_back(place);
  };
  for (const int step : {-1, 1}) {
    const int ieta = id.ieta + (id.ieta + step == 0 ? 2 * step : step);
    const int span = std::min(phi_span(id.ring()), phi_span(std::abs(ieta)));
    if (!at_corners) {
      offer(id.ieta, id.iphi + step * phi_span(id.ring()));
      offer(ieta, id.iphi);
    } else if (phi_span(std::abs(ieta)) == span) {
      offer(ieta, id.iphi - span);
      offer(ieta, id.iphi + span);
    } else if (id.iphi % 2 == 0) {
      offer(ieta, id.iphi + 1);
    }
  }
}

}  // namespace

HostCells HostCells::of_ecal(const EcalGeometry& geometry, const ecal::Constants& thresholds) {
  constexpr float least_endcap_seed_et = 0.15F;
  const std::vector<std::uint32_t>& ids = ecal::raw_ids();
  std::vector<int> by_detid(ids.size());
  std::iota(by_detid.begin(), by_detid.end(), 0);
  std::ranges::stable_sort(by_detid, {}, [&](int crystal) { return ids[crystal]; });
  CellLister lister(Calorimeter::ecal, ecal::grid_places);
  std::vector<std::int32_t> neighbours;
  for (const int crystal : by_detid) {
    for (int i = 0; i < 9; ++i) {
      const std::uint32_t other = ecal::moved_by(ids[crystal], i / 3 - 1, i % 3 - 1);
      if (other != 0 && other != ids[crystal]) neighbours.push_back(ecal::place_of(other));
    }
    const Point front = geometry.fronts[crystal];
    const Point axis = geometry.axes[crystal];
    const bool is_barrel = crystal < ecal::barrel_count;
    const float threshold = is_barrel ? 0.08F : 0.3F;
    const CellCuts cuts{.threshold = std::max(threshold, thresholds.of(crystal)[0]),
                        .seed_threshold = is_barrel ? 0.23F : std::max(0.6F, least_endcap_seed_et / front.sin_theta()),
                        .close_neighbours = static_cast<std::int16_t>(neighbours.size())};
    lister.add(ecal::place_of(ids[crystal]), cuts,
               {front, threshold, {axis.x, axis.y, axis.z, std::sqrt(front.norm2())}}, neighbours);
  }
  return lister.finish();
}

HostCells HostCells::of_hcal(const HcalGeometry& geometry, const HcalThresholds& thresholds) {
  // The weights of a position are logarithms of the energy over the threshold, so that cannot be 0.
  constexpr float least_threshold = 1e-6F;
  CellLister lister(Calorimeter::hcal, hcal_places);
  std::vector<std::int32_t> neighbours;
  for (const hcal::CellId id : hcal_cells()) {
    if (id.subdetector == hcal::Subdetector::forward) continue;
    const Thresholds own = thresholds.of(id);
    add_neighbours(id, false, neighbours);
    const CellCuts cuts{.threshold = std::max(own.hit, least_threshold),
                        .seed_threshold = own.seed,
                        .close_neighbours = static_cast<std::int16_t>(neighbours.size())};
    add_neighbours(id, true, neighbours);
    const std::array<float, 4> angles{static_cast<float>(geometry.eta_of(id)),
                                      static_cast<float>(middle_phi(id.ring(), id.iphi))};
    lister.add(hcal_place_of(id.raw()), cuts, {geometry.position_of(id), cuts.threshold, angles}, neighbours);
  }
  return lister.finish();
}

}  // namespace fedreco::calo
