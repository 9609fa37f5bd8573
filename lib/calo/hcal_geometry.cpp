#include "calo/hcal_geometry.hpp"

#include <algorithm>
#include <array>

namespace fedreco::calo {
namespace {

using hcal::CellId;
using hcal::Subdetector;

/// The value for a depth, or the last one for a depth that is not in the list.
double at_depth(int depth, std::initializer_list<double> values) {
  return std::data(values)[std::clamp(depth, 1, static_cast<int>(values.size())) - 1];
}

double front_before_upgrade(CellId id) {
  const int ring = id.ring();
  if (id.subdetector == Subdetector::barrel) return at_depth(id.depth, {181.1, ring == 16 ? 190.4 : 258.4});
  if (ring <= 17) return ring == 16 ? 418.768 : 409.698;
  if (ring == 18) return at_depth(id.depth, {391.883, 427.468});
  return ring <= 26 ? at_depth(id.depth, {400.458, 436.168}) : at_depth(id.depth, {400.458, 418.768, 436.168});
}

/// It is estimated from the first scintillator layer of each depth.
double front_after_upgrade(CellId id) {
  const int ring = id.ring();
  if (id.subdetector == Subdetector::barrel)
    return at_depth(id.depth, {181.1, ring == 16 ? 194.7 : 188.7, 212.7, 242.7});
  const double layer = ring == 16   ? 9
                       : ring == 17 ? at_depth(id.depth, {0, 0, 8})
                       : ring == 18 ? at_depth(id.depth, {0, 1, 4, 8, 11})
                       : ring <= 25 ? at_depth(id.depth, {0, 2, 5, 8, 11, 15})
                                    : at_depth(id.depth, {0, 2, 4, 6, 8, 11, 15});
  return 400.458 + 8.265 * layer;
}

}  // namespace

double ring_edge(int ring) {
  constexpr std::array wide{1.83, 1.93, 2.043, 2.172, 2.322, 2.5, 2.65, 2.868, 3.0};
  return ring < first_wide_ring ? 0.087 * ring : wide.at(ring - first_wide_ring);
}

double forward_ring_edge(int ring) {
  return std::array{2.853, 2.964, 3.139, 3.314, 3.489, 3.664, 3.839, 4.013, 4.191, 4.363, 4.538, 4.716, 4.889, 5.191}
      .at(ring - 28);
}

double middle_phi(int ring, int iphi) { return std::remainder(5 * (iphi - 1) + 2.5 * phi_span(ring), 360) * degree; }

int iphi_at(int ring, double phi) { return covering_iphi(ring, static_cast<int>(phi / degree / 5 + 73)); }

const std::vector<CellId>& hcal_cells() {
  static const std::vector<CellId> cells = [] {
    std::vector<CellId> all;
    for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap, Subdetector::forward}) {
      for (int i = 0; i < he_depths * 2 * 41 * 72; ++i) {
        const int ring = i / 72 % 41 + 1;
        const CellId id{part, i / (72 * 41) % 2 == 0 ? -ring : ring, i % 72 + 1, i / (72 * 41 * 2) + 1};
        if (hcal_place_of(id.raw()) != hcal_places - 1 && covering_iphi(ring, id.iphi) == id.iphi) all.push_back(id);
      }
    }
    return all;
  }();
  return cells;
}

HcalGeometry::HcalGeometry(const hcal::ElectronicsMap& map) {
  for (const std::uint32_t detid : map.detids) {
    const CellId id = CellId::of_raw(detid);
    if (hcal_place_of(detid) < central_places && id.depth > (id.subdetector == Subdetector::barrel ? 2 : 3))
      is_upgraded_.set(wedge_of(id));
  }
}

std::size_t HcalGeometry::wedge_of(CellId id) {
  return ((id.subdetector == Subdetector::barrel ? 0 : 2) + (id.ieta > 0 ? 1 : 0)) * 72 + id.iphi - 1;
}

bool HcalGeometry::is_upgraded(Subdetector part) const {
  constexpr std::size_t wedges = 2 * 72;
  const std::size_t in_endcaps = (is_upgraded_ >> wedges).count();
  return (part == Subdetector::endcap ? in_endcaps : is_upgraded_.count() - in_endcaps) > wedges / 2;
}

double HcalGeometry::front_of(CellId id) const {
  return is_upgraded_[wedge_of(id)] ? front_after_upgrade(id) : front_before_upgrade(id);
}

bool HcalGeometry::spans_two_rings(CellId id) const {
  return id.subdetector == Subdetector::endcap && id.ring() == 28 && id.depth > (is_upgraded_[wedge_of(id)] ? 3 : 2);
}

double HcalGeometry::eta_of(CellId id) const {
  return std::copysign((ring_edge(id.ring() - 1) + ring_edge(id.ring() + (spans_two_rings(id) ? 1 : 0))) / 2, id.ieta);
}

Point HcalGeometry::position_of(CellId id) const {
  const double eta = eta_of(id);
  const double across = front_of(id) / (id.subdetector == Subdetector::barrel ? 1 : std::abs(std::sinh(eta)));
  return Point::at(across, eta, middle_phi(id.ring(), id.iphi));
}

}  // namespace fedreco::calo
