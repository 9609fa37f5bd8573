#pragma once

#include <bitset>
#include <vector>

#include "calo/hcal_grid.hpp"
#include "calo/point.hpp"
#include "hcal/electronics_map.hpp"

namespace fedreco::calo {

/// The |eta| at which a ring of HB or HE ends, and the same for HF. Ring 0, and HF's ring 28, end where the first
/// begins.
double ring_edge(int ring);
double forward_ring_edge(int ring);
/// The azimuth of a cell's middle, from -pi to pi.
double middle_phi(int ring, int iphi);
/// The iphi of the cell at an azimuth from -pi to pi.
int iphi_at(int ring, double phi);

/// Every cell of HB, HE and HF that has a place, by rising detid.
const std::vector<hcal::CellId>& hcal_cells();

/// The cells of HB and HE. The SiPMs came with more depths, in 2017 for a part of HE, in 2018 for the rest, and in 2019
/// for HB. The map shows which cells have them.
class HcalGeometry {
 public:
  explicit HcalGeometry(const hcal::ElectronicsMap& map);

  /// Whether most of HB, or of HE, has SiPMs.
  [[nodiscard]] bool is_upgraded(hcal::Subdetector part) const;
  /// The radius of the front face in HB, and its |z| in HE.
  [[nodiscard]] double front_of(hcal::CellId id) const;
  /// The back of ring 28 also covers ring 29.
  [[nodiscard]] bool spans_two_rings(hcal::CellId id) const;
  [[nodiscard]] double eta_of(hcal::CellId id) const;
  /// The centre of the front face.
  [[nodiscard]] Point position_of(hcal::CellId id) const;

 private:
  static std::size_t wedge_of(hcal::CellId id);

  std::bitset<std::size_t{4} * 72> is_upgraded_;
};

}  // namespace fedreco::calo
