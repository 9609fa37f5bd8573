#include "sim/simulator.hpp"

#include "sim/pixel_detector.hpp"
#include "sim/pixel_geometry.hpp"

namespace fedreco::sim {
namespace {

constexpr std::uint64_t events_per_lumi = 1000;
constexpr std::uint64_t orbits_per_lumi = 1U << 18U;
constexpr double orbit_microseconds = 88.924;
constexpr int orbit_crossings = 3564;
constexpr std::uint64_t start_time = 1'717'200'000;  // 1 June 2024

daq::EventHeader make_header(std::uint32_t run, std::uint64_t index, Random& random) {
  const std::uint64_t orbit = index * orbits_per_lumi / events_per_lumi;
  const auto microseconds = static_cast<std::uint64_t>(static_cast<double>(orbit) * orbit_microseconds);
  return {.run = run,
          .lumi = static_cast<std::uint32_t>(index / events_per_lumi + 1),
          .event = index + 1,
          .time = (start_time + microseconds / 1'000'000) << 32U | microseconds % 1'000'000,
          .bx = 1 + random.below(orbit_crossings),
          .orbit = static_cast<std::int64_t>(orbit),
          .simulated = true};
}

}  // namespace

std::vector<CollectionView> SimulatedEvent::truth() const {
  const PixelTruth& truth = pixels.truth;
  const Particles& particles = collisions.particles;
  const Vertices& vertices = collisions.vertices;
  std::vector<CollectionView> views{
      {"truth/pixel_crossings",
       crossing_offsets,
       {column_view("module", truth.module), column_view("row", truth.row), column_view("col", truth.col),
        column_view("charge", truth.charge, "electrons"), column_view("x_local", truth.x_local, "cm"),
        column_view("y_local", truth.y_local, "cm"), column_view("particle", truth.particle)}},
      {"truth/particles",
       particle_offsets,
       {column_view("charge", particles.charge, "e"), column_view("pt", particles.pt, "GeV"),
        column_view("eta", particles.eta), column_view("phi", particles.phi, "rad"),
        column_view("vertex", particles.vertex)}},
      {"truth/vertices",
       vertex_offsets,
       {column_view("x", vertices.x, "cm"), column_view("y", vertices.y, "cm"), column_view("z", vertices.z, "cm")}}};
  calorimeters.add_views(views);
  return views;
}

Simulator::Simulator(const Settings& settings)
    : settings_(settings), gains_(pixel_gains()), geometry_(pixel_geometry()), packer_(pixel_cabling()) {}

SimulatedEvent Simulator::event(std::uint64_t index) const {
  Random random(settings_.seed, index);
  SimulatedEvent event;
  event.raw.header = make_header(settings_.run, index, random);
  const int collisions = random.poisson(settings_.pileup);
  event.collisions = make_collisions(collisions, random);
  event.pixels = simulate_pixels(event.collisions, geometry_, gains_, random);
  event.vertex_offsets[1] = collisions;
  event.particle_offsets[1] = static_cast<std::int64_t>(event.collisions.particles.pt.size());
  event.crossing_offsets[1] = static_cast<std::int64_t>(event.pixels.truth.module.size());
  event.raw.fragments = packer_.pack(event.raw.header, event.pixels.pixels);
  if (settings_.with_calorimeters) {
    event.calorimeters = calorimeters_.add_fragments(event.raw, {collisions, settings_.pileup}, random);
  }
  return event;
}

}  // namespace fedreco::sim
