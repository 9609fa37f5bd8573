#include "calo/tower_map.hpp"

#include <fmt/format.h>

#include "calo/ecal_geometry.hpp"
#include "calo/hcal_geometry.hpp"
#include "core/input_error.hpp"
#include "ecal/endcap_map.hpp"

namespace fedreco::calo {
namespace {

constexpr int first_endcap_ring = 18;
constexpr int last_endcap_ring = 29;

std::span<const std::uint32_t> endcap_ids() { return std::span(ecal::raw_ids()).subspan(ecal::barrel_count); }

/// A slightly bent grid, fitted so that 96% of the crystals get the tower that CMS's map gives them.
Point as_in_cms_map(ecal::EndcapId id) {
  const auto bent = [](double along, double across) {
    return static_cast<float>(along * (2.975 + 1.19e-5 * along * along - 1.16e-5 * across * across) +
                              std::copysign(0.2, along));
  };
  return {bent(id.ix - 50.5, id.iy - 50.5), bent(id.iy - 50.5, id.ix - 50.5), 320.0F * static_cast<float>(id.iz)};
}

}  // namespace

TowerMap TowerMap::by_direction() {
  TowerMap map;
  for (const std::uint32_t raw : endcap_ids()) {
    const Point front = as_in_cms_map(ecal::EndcapId::of_raw(raw));
    int ring = first_endcap_ring;
    while (ring < last_endcap_ring && std::abs(front.eta()) > ring_edge(ring)) ++ring;
    map.ieta.push_back(static_cast<std::int8_t>(front.z > 0 ? ring : -ring));
    map.iphi.push_back(static_cast<std::int8_t>(iphi_at(ring, front.phi())));
  }
  return map;
}

void TowerMap::check(std::uint32_t raw_id, int tower_ieta, int tower_iphi) {
  constexpr double most_distance = 0.35;
  const int ring = std::abs(tower_ieta);
  const Point front = nominal::front_of(raw_id);
  const bool is_tower =
      ring >= first_endcap_ring - 1 && ring <= last_endcap_ring && covering_iphi(ring, tower_iphi) == tower_iphi;
  if (is_tower && std::abs(std::copysign(ring_edge(ring), tower_ieta) - front.eta()) < most_distance &&
      azimuth_gap(static_cast<float>(middle_phi(ring, tower_iphi)) - front.phi()) < most_distance) {
    return;
  }
  throw InputError(fmt::format("crystal {:#x} has ieta {} and iphi {}, which is {}", raw_id, tower_ieta, tower_iphi,
                               is_tower ? "a tower far from it" : "no tower of the endcaps"));
}

Table TowerMap::to_table() const {
  Table table;
  table.add("ieta", ieta);
  table.add("iphi", iphi);
  return table;
}

TowerMap TowerMap::from_table(const Table& table) {
  TowerMap map{table.copy<std::int8_t>("ieta", ecal::endcap_count),
               table.copy<std::int8_t>("iphi", ecal::endcap_count)};
  for (int i = 0; i < ecal::endcap_count; ++i) check(endcap_ids()[i], map.ieta[i], map.iphi[i]);
  return map;
}

}  // namespace fedreco::calo
