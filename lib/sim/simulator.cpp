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

template <class Kind>
CollectionBytes particles_as(std::string name, const ParticlesOf<Kind>& particles,
                             std::span<const std::int64_t> offsets) {
  return {std::move(name),
          offsets,
          {sizeof(Kind) == 1 ? column_bytes("charge", particles.kind, "e") : column_bytes("pdg_id", particles.kind),
           column_bytes("pt", particles.pt, "GeV"), column_bytes("eta", particles.eta),
           column_bytes("phi", particles.phi, "rad"), column_bytes("vertex", particles.vertex)}};
}

}  // namespace

std::vector<CollectionBytes> SimulatedEvent::truth() const {
  const PixelTruth& truth = pixels.truth;
  const Vertices& vertices = collisions.vertices;
  std::vector<CollectionBytes> collections{
      {"truth/pixel_crossings",
       crossing_offsets,
       {column_bytes("module", truth.module), column_bytes("row", truth.row), column_bytes("col", truth.col),
        column_bytes("charge", truth.charge, "electrons"), column_bytes("x_local", truth.x_local, "cm"),
        column_bytes("y_local", truth.y_local, "cm"), column_bytes("particle", truth.particle)}},
      particles_as("truth/particles", collisions.charged, charged_offsets),
      particles_as("truth/neutrals", collisions.neutrals, neutral_offsets),
      particles_as("truth/hard_process", collisions.hard, hard_offsets),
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
  event.collisions = make_collisions({random.poisson(settings_.pileup), settings_.is_run1, settings_.process}, random);
  event.pixels = simulate_pixels(event.collisions, tracker_, gains_, random);
  event.raw.fragments = packer_.pack(event.raw.header, event.pixels.pixels);
  if (settings_.with_calorimeters) {
    add_neutrals(event.collisions, random);
    event.calorimeters = calorimeters_.add_fragments(event.raw, event.collisions, settings_.pileup, random);
  }
  event.vertex_offsets[1] = std::ssize(event.collisions.vertices.z);
  event.charged_offsets[1] = std::ssize(event.collisions.charged);
  event.neutral_offsets[1] = std::ssize(event.collisions.neutrals);
  event.hard_offsets[1] = std::ssize(event.collisions.hard);
  event.crossing_offsets[1] = std::ssize(event.pixels.truth.module);
  return event;
}

}  // namespace fedreco::sim
