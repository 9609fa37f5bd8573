#include "sim/showers.hpp"

#include <algorithm>

#include "calo/ecal_geometry.hpp"
#include "sim/crystal_showers.hpp"
#include "tracking/conditions.hpp"

namespace fedreco::sim {
namespace {

using calo::iphi_at;
using hcal::CellId;
using hcal::Subdetector;

constexpr double hb_radius = 181.1;
constexpr double hb_end = 290;
constexpr double he_z = 400;
constexpr double he_end = 560;
constexpr double endcap_eta = 3;

/// The length of a straight path to a cylinder around the origin, from inside.
double path_to_cylinder(Vector3 start, Vector3 direction, double radius, double half_length) {
  const double across2 = direction.x * direction.x + direction.y * direction.y;
  const double outward = start.x * direction.x + start.y * direction.y;
  const double inside = radius * radius - start.x * start.x - start.y * start.y;
  return std::min((std::sqrt(outward * outward + across2 * inside) - outward) / across2,
                  (half_length - std::copysign(1.0, direction.z) * start.z) / std::abs(direction.z));
}

/// HF measures Cherenkov light, of which there is little. Photons give most of theirs before the short fibres begin.
void shower_in_hf(Vector3 point, double gev, bool is_photon, Deposits& deposits, Random& random) {
  constexpr double photoelectrons_per_gev = 0.5;
  const double eta = std::abs(point.eta());
  int ring = 29;
  while (ring <= 41 && eta > calo::forward_ring_edge(ring)) ++ring;
  if (ring > 41) return;
  const double in_long = is_photon ? 0.75 : 0.55;
  for (const int depth : {1, 2}) {
    const double light = random.poisson(photoelectrons_per_gev * gev * (depth == 1 ? in_long : 1 - in_long));
    const CellId id{Subdetector::forward, point.z > 0 ? ring : -ring, iphi_at(ring, point.phi()), depth};
    if (light > 0) deposits.hcal[id.raw()] += static_cast<float>(light / photoelectrons_per_gev);
  }
}

}  // namespace

Showers::Showers(bool is_run1) : is_run1_(is_run1) {
  const auto map = is_run1 ? hcal::ElectronicsMap::from_run1_rules() : hcal::ElectronicsMap::from_rules();
  const calo::HcalGeometry geometry(map);
  for (const std::uint32_t detid : map.detids) {
    const CellId id = CellId::of_raw(detid);
    if (calo::hcal_place_of(detid) >= calo::central_places || id.ieta < 0 || id.iphi != 1) continue;
    auto& rings = depths_.at(id.subdetector == Subdetector::barrel ? 0 : 1);
    rings.at(id.ieta).emplace_back(id.depth, geometry.front_of(id));
    if (geometry.spans_two_rings(id)) rings.back().emplace_back(id.depth, geometry.front_of(id));
  }
  for (auto& rings : depths_) std::ranges::for_each(rings, std::ranges::sort);
}

std::uint32_t Showers::cell_at(Vector3 point) const {
  const double eta = std::abs(point.eta());
  if (eta > endcap_eta) return 0;
  int ring = std::min(static_cast<int>(eta / calo::ring_edge(1)), 20) + 1;
  while (eta > calo::ring_edge(ring)) ++ring;
  const bool is_barrel = ring < 16 || (ring == 16 && std::abs(point.z) < 470);
  const double reached = is_barrel ? point.across() : std::abs(point.z);
  CellId id{is_barrel ? Subdetector::barrel : Subdetector::endcap, 0, iphi_at(ring, point.phi()), 0};
  if (reached > (is_barrel ? hb_end : he_end)) {
    if (!is_run1_ || ring > 15) return 0;
    id = {Subdetector::outer, 0, id.iphi, 4};
  } else {
    for (const auto& [depth, front] : depths_.at(is_barrel ? 0 : 1).at(ring))
      id.depth = id.depth == 0 || front <= reached ? depth : id.depth;
    if (ring == 29 && id.depth > (is_run1_ ? 2 : 3)) ring = 28;
  }
  id.ieta = point.z > 0 ? ring : -ring;
  return id.raw();
}

/// The shower is a set of spots of equal energy. It starts at a random depth, and grows longer with its energy.
void Showers::shower_in_hcal(Ray ray, double gev, Deposits& deposits, Random& random) const {
  constexpr double interaction_length = 17;
  constexpr double spread = 7;
  constexpr double stochastic_term = 0.85;
  constexpr double constant_term = 0.05;
  const int spots = std::clamp(static_cast<int>(gev / 0.25), 2, 200);
  const double measured =
      gev * random.smearing(std::min(std::hypot(stochastic_term / std::sqrt(gev), constant_term), 0.7));
  const double start =
      path_to_cylinder(ray.start, ray.direction, hb_radius, he_z) + interaction_length * random.exponential();
  for (int i = 0; i < spots; ++i) {
    const double depth = start + (18 + 6 * std::log1p(gev)) * random.gamma(2);
    const double width = spread * random.gamma(2);
    const Vector3 offset{random.normal(), random.normal(), random.normal()};
    if (const std::uint32_t detid = cell_at(ray.start + ray.direction * depth + offset * width))
      deposits.hcal[detid] += static_cast<float>(measured / spots);
  }
}

void Showers::shower(Ray ray, double gev, int charge, bool is_photon, Deposits& deposits, Random& random) const {
  constexpr double hf_z = 1115;
  constexpr double ionisation_gev = 0.28;
  constexpr double chance_to_interact = 0.6;
  // A charged particle runs on a helix up to the ECAL. The field further out is left aside.
  const double across = ray.direction.across();
  double path = path_to_cylinder(ray.start, ray.direction, calo::nominal::barrel_radius, calo::nominal::endcap_z);
  const double radius = gev * across / tracking::Field{}.gev_per_cm();
  if (charge != 0) {
    const double to_endcap =
        (calo::nominal::endcap_z - std::copysign(1.0, ray.direction.z) * ray.start.z) / std::abs(ray.direction.z);
    const double sine = calo::nominal::barrel_radius / (2 * radius);
    path = sine < 1 ? std::min(2 * radius * std::asin(sine) / across, to_endcap) : to_endcap;
    const double turn = path * across / radius;
    // The tracker would stop a particle that loops more often.
    if (turn > 2 * std::numbers::pi) return;
    const Vector3 chord = ray.direction.turned(-charge * turn / 2) * (2 * radius * std::sin(turn / 2) / across);
    ray = {ray.start + Vector3{chord.x, chord.y, path * ray.direction.z}, ray.direction.turned(-charge * turn)};
  } else {
    ray.start = ray.start + ray.direction * path;
  }

  // Past the end of the barrel, the way to the endcap is free.
  if (std::abs(ray.start.eta()) > calo::nominal::barrel_eta_gap + 85 * calo::nominal::barrel_eta_step)
    ray.start =
        ray.start + ray.direction * ((calo::nominal::endcap_z - std::abs(ray.start.z)) / std::abs(ray.direction.z));
  if (ray.start.across() > hb_radius) return;

  if (std::abs(ray.start.eta()) > endcap_eta) {
    shower_in_hf(ray.start + ray.direction * ((hf_z - std::abs(ray.start.z)) / std::abs(ray.direction.z)), gev,
                 is_photon, deposits, random);
  } else if (is_photon) {
    shower_in_crystals(ray.start, ray.direction, gev, ShowerShape::electromagnetic, deposits, random);
  } else {
    const bool interacts = random.uniform() < chance_to_interact;
    const double in_ecal =
        interacts ? gev * random.uniform(0.05, 0.6) : std::min(ionisation_gev * std::abs(charge), gev);
    if (in_ecal > 0)
      shower_in_crystals(ray.start, ray.direction, in_ecal, interacts ? ShowerShape::hadronic : ShowerShape::track,
                         deposits, random);
    if (in_ecal < gev) shower_in_hcal(ray, gev - in_ecal, deposits, random);
  }
}

Deposits Showers::deposits_of(const Collisions& collisions, Random& random) const {
  Deposits deposits;
  const auto add = [&](const auto& particles, bool are_charged) {
    for (std::size_t i = 0; i < particles.size(); ++i) {
      const int vertex = particles.vertex[i];
      const Ray ray{{collisions.vertices.x[vertex], collisions.vertices.y[vertex], collisions.vertices.z[vertex]},
                    Vector3::toward(particles.eta[i], particles.phi[i])};
      shower(ray, particles.pt[i] * std::cosh(double{particles.eta[i]}), are_charged ? particles.kind[i] : 0,
             !are_charged && particles.kind[i] == pdg::photon, deposits, random);
    }
  };
  add(collisions.charged, true);
  add(collisions.neutrals, false);
  return deposits;
}

Crossings Showers::crossings_of(const Collisions& triggered, double pileup, Random& random) const {
  Collisions other = make_collisions({random.poisson(pileup), is_run1_}, random);
  add_neutrals(other, random);
  return {deposits_of(triggered, random), deposits_of(other, random)};
}

}  // namespace fedreco::sim
