#include "sim/simulator.hpp"

#include "sim/pixel_detector.hpp"

namespace fedreco::sim {
namespace {

constexpr std::uint64_t events_per_lumi = 1000;
constexpr std::uint64_t orbits_per_lumi = 1U << 18U;
constexpr double orbit_microseconds = 88.924;
constexpr int orbit_crossings = 3564;

daq::EventHeader make_header(const Settings& settings, std::uint64_t index, Random& random) {
  const std::uint64_t start_time = settings.is_run1 ? 1'306'886'400 : 1'717'200'000;  // 1 June 2011 or 2024
  const std::uint64_t orbit = index * orbits_per_lumi / events_per_lumi;
  const auto microseconds = static_cast<std::uint64_t>(static_cast<double>(orbit) * orbit_microseconds);
  return {.run = settings.run,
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
    : settings_(settings),
      tracker_(settings.is_run1 ? pixel::phase0 : pixel::phase1),
      gains_(pixel_gains(tracker_.layout)),
      packer_(pixel_cabling(tracker_.layout)),
      calorimeters_(settings.is_run1) {}

SimulatedEvent Simulator::event(std::uint64_t index) const {
  Random random(settings_.seed, index);
  SimulatedEvent event;
  event.raw.header = make_header(settings_, index, random);
  const int collisions = random.poisson(settings_.pileup);
  event.collisions = make_collisions(collisions, settings_.is_run1 ? 5.5 : 3.5, random);
  event.pixels = simulate_pixels(event.collisions, tracker_, gains_, random);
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
