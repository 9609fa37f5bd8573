#include "calo/ecal_geometry.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "ecal/endcap_map.hpp"
#include "ecal/grid.hpp"

namespace fedreco::calo {
namespace {

Point unit_of(Point direction) { return direction * (1 / std::sqrt(direction.norm2())); }

}  // namespace

Point nominal::front_of(std::uint32_t raw_id) {
  if (ecal::is_barrel_id(raw_id)) {
    const auto id = ecal::BarrelId::of_raw(raw_id);
    const double eta = std::copysign(barrel_eta_gap + barrel_eta_step * (id.ring() + 0.5), id.ieta);
    return Point::at(barrel_radius, eta, (id.iphi - 10.5) * degree);
  }
  const auto id = ecal::EndcapId::of_raw(raw_id);
  return {static_cast<float>(endcap_pitch * (id.ix - 50.5)), static_cast<float>(endcap_pitch * (id.iy - 50.5)),
          static_cast<float>(endcap_z * id.iz)};
}

Point axis_of(std::uint32_t raw_id, Point front) {
  constexpr float endcap_focus = 130;
  if (!ecal::is_barrel_id(raw_id)) return unit_of(front + Point{0, 0, std::copysign(endcap_focus, front.z)});
  const auto id = ecal::BarrelId::of_raw(raw_id);
  const double side = id.ieta > 0 ? degree : -degree;
  const double rise =
      std::atan(front.z / std::sqrt(double{front.across2()})) - side * std::min(2.97, 0.59 * id.ring() + 0.44);
  return unit_of(Point::at(1, std::asinh(std::tan(rise)), std::atan2(double{front.y}, double{front.x}) + 2.92 * side));
}

EcalGeometry EcalGeometry::nominal() {
  EcalGeometry geometry;
  for (const std::uint32_t raw : ecal::raw_ids()) {
    geometry.fronts.push_back(nominal::front_of(raw));
    geometry.axes.push_back(axis_of(raw, geometry.fronts.back()));
  }
  return geometry;
}

void EcalGeometry::check(std::uint32_t raw_id, Point front) {
  constexpr float most_cm = 15;
  const float distance = std::sqrt((front - nominal::front_of(raw_id)).norm2());
  if (distance <= most_cm) return;
  throw InputError(
      fmt::format("crystal {} is {:.3g} cm from its nominal place, and may be at most {}", raw_id, distance, most_cm));
}

Table EcalGeometry::to_table() const {
  const auto flat = [](const std::vector<Point>& points) {
    std::vector<float> values;
    for (const Point point : points) values.insert(values.end(), {point.x, point.y, point.z});
    return values;
  };
  Table table;
  table.add("front", flat(fronts), "cm", 3);
  table.add("axis", flat(axes), "", 3);
  return table;
}

EcalGeometry EcalGeometry::from_table(const Table& table) {
  const auto fronts = table.get<float>("front", 3 * ecal::crystal_count);
  const auto axes = table.get<float>("axis", fronts.size());
  EcalGeometry geometry;
  for (std::size_t at = 0; const std::uint32_t raw : ecal::raw_ids()) {
    check(raw, geometry.fronts.emplace_back(Point{fronts[at], fronts[at + 1], fronts[at + 2]}));
    const Point axis = geometry.axes.emplace_back(Point{axes[at], axes[at + 1], axes[at + 2]});
    if (!(std::abs(axis.norm2() - 1) < 0.01F))
      throw InputError(fmt::format("the axis of crystal {} is no unit vector", raw));
    at += 3;
  }
  return geometry;
}

}  // namespace fedreco::calo
