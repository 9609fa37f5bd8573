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

std::vector<CollectionBytes> SimulatedEvent::truth() const {
  const PixelTruth& truth = pixels.truth;
  const Particles& particles = collisions.particles;
  const Vertices& vertices = collisions.vertices;
  std::vector<CollectionBytes> collections{
      {"truth/pixel_crossings",
       crossing_offsets,
       {column_bytes("module", truth.module), column_bytes("row", truth.row), column_bytes("col", truth.col),
        column_bytes("charge", truth.charge, "electrons"), column_bytes("x_local", truth.x_local, "cm"),
        column_bytes("y_local", truth.y_local, "cm"), column_bytes("particle", truth.particle)}},
      {"truth/particles",
       particle_offsets,
       {column_bytes("charge", particles.charge, "e"), column_bytes("pt", particles.pt, "GeV"),
        column_bytes("eta", particles.eta), column_bytes("phi", particles.phi, "rad"),
        column_bytes("vertex", particles.vertex)}},
      {"truth/vertices",
       vertex_offsets,
       {column_bytes("x", vertices.x, "cm"), column_bytes("y", vertices.y, "cm"),
        column_bytes("z", vertices.z, "cm")}}};
  calorimeters.append_to(collections);
  return collections;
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
