#include "sim/pixel_transport.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "pixel/modules.hpp"
#include "pixel/sensor.hpp"
#include "sim/phase0_geometry.hpp"
#include "sim/pixel_geometry.hpp"

namespace fedreco::sim {
namespace {

using tracking::Module;

// The material of a module with its share of supports and services, in radiation lengths, by Tracker::kind_of.
constexpr std::array<double, 5> materials{0.013, 0.018, 0.018, 0.018, 0.018};

struct State {
  Vector3 position;
  Vector3 direction;
  double turn_per_cm;  ///< The change of the direction's azimuth per cm of path.

  [[nodiscard]] State after(double path) const {
    const double half_turn = turn_per_cm * path / 2;
    const double shortening = half_turn == 0 ? 1 : std::sin(half_turn) / half_turn;
    const Vector3 chord = direction.turned(half_turn);
    return {position + Vector3{chord.x * shortening, chord.y * shortening, chord.z} * path,
            direction.turned(2 * half_turn), turn_per_cm};
  }
};

Vector3 in_frame(const Module& module, const Vector3& vector) {
  const auto along = [&](int axis) {
    return vector.dot({module.rotation[axis], module.rotation[3 + axis], module.rotation[6 + axis]});
  };
  return {along(0), along(1), along(2)};
}

Vector3 local_position(const Module& module, const State& state) {
  return in_frame(module, state.position - Vector3{module.centre[0], module.centre[1], module.centre[2]});
}

/// The path length to a ring's mean surface, if the particle gets there within half a turn.
std::optional<double> path_to(const Ring& ring, const State& state) {
  if (!ring.is_barrel()) {
    const double path = (ring.z - state.position.z) / state.direction.z;
    if (!(std::abs(path * state.turn_per_cm) < std::numbers::pi)) return std::nullopt;
    return path;
  }
  // Particles come from close to the axis.
  const double sin_theta = std::hypot(state.direction.x, state.direction.y);
  const double diameter = 2 * sin_theta / std::abs(state.turn_per_cm);
  const double radius = std::hypot(state.position.x, state.position.y);
  if (std::max(radius, ring.radius) >= diameter) return std::nullopt;
  return diameter * (std::asin(ring.radius / diameter) - std::asin(radius / diameter)) / sin_theta;
}

/// Finds the path length to a module by Newton's method, from a state near the module. Returns nothing if the particle
/// misses the sensor or grazes it.
std::optional<double> path_to(const Tracker& tracker, int index, const State& near) {
  const Module& module = tracker.geometry.modules[index];
  const double half_width = tracker.half_pitches[index][0] * double{pixel::Rows::pitch};
  const double half_length = tracker.half_pitches[index][1] * double{pixel::Columns::pitch};
  constexpr double least_cosine = 0.05;
  constexpr double margin = 0.5;  // In cm. It allows for the error of the first step, which is straight.
  double path = 0;
  for (int step = 0; step < 8; ++step) {
    const State state = step == 0 ? near : near.after(path);
    const Vector3 position = local_position(module, state);
    const Vector3 direction = in_frame(module, state.direction);
    if (std::abs(direction.z) < least_cosine) return std::nullopt;
    const double rest = -position.z / direction.z;
    const Vector3 hit = position + direction * rest;
    const double beyond = std::max(std::abs(hit.x) - half_width, std::abs(hit.y) - half_length);
    path += rest;
    if (beyond > margin) return std::nullopt;
    if (std::abs(rest) < 1e-4) return beyond < 0 ? std::optional(path) : std::nullopt;
  }
  return std::nullopt;
}

struct Intersection {
  double path;
  int module;
};

/// The modules of a layer that an unscattered particle would cross, in the order in which it crosses them.
std::vector<Intersection> intersections_in(int layer, const State& state, const Tracker& tracker) {
  std::vector<Intersection> intersections;
  for (const Ring& ring : tracker.rings[layer]) {
    const auto to_ring = path_to(ring, state);
    if (!to_ring) continue;
    const State near = state.after(*to_ring);
    // A module can only be crossed if its centre is within `length` of this point, along the module's long side.
    const double sideways = std::sqrt(1 - near.direction.z * near.direction.z);
    const double slope = std::abs(near.direction.z) / sideways;
    const double length = ring.half_length + (ring.is_barrel() ? 0.5 * slope : 0.3 + 1.5 / slope);
    const double radius = std::sqrt(near.position.x * near.position.x + near.position.y * near.position.y);
    if (ring.is_barrel() ? std::abs(near.position.z) > 3.5 * module_spacing + length
                         : std::abs(radius - ring.radius) > length)
      continue;
    const double turns = std::atan2(near.position.y, near.position.x) / (2 * std::numbers::pi);
    const auto nearest = static_cast<int>(std::lround(turns * ring.places - ring.first_place));
    const int modules = ring.modules_per_place;
    for (int place = nearest - ring.reach; place <= nearest + ring.reach; ++place) {
      const int first = ring.first_module + (place + ring.places) % ring.places * modules;
      for (int module = first; module < first + modules; ++module) {
        if (ring.is_barrel() && std::abs(tracker.geometry.modules[module].centre[2] - near.position.z) > length)
          continue;
        const auto rest = path_to(tracker, module, near);
        if (rest && *to_ring + *rest > 0) intersections.push_back({*to_ring + *rest, module});
      }
    }
  }
  std::ranges::sort(intersections, {}, &Intersection::path);
  return intersections;
}

/// Highland's formula, for a particle at the speed of light.
Vector3 scattered(const Vector3& direction, double momentum, double material, Random& random) {
  const double width = 0.0136 / momentum * std::sqrt(material) * (1 + 0.038 * std::log(material));
  const Vector3 sideways = Vector3{-direction.y, direction.x, 0}.unit();
  const double first = width * random.normal();
  const double second = width * random.normal();
  return (direction + sideways * first + direction.cross(sideways) * second).unit();
}

}  // namespace

Tracker::Tracker(const pixel::Layout& its_layout)
    : layout(its_layout),
      geometry(layout.phase == pixel::Phase::zero ? phase0_design() : pixel_geometry()),
      rings(layout.phase == pixel::Phase::zero ? phase0_rings() : phase1_rings()) {
  for (int module = 0; module < layout.modules(); ++module) {
    const pixel::ModuleSize size = size_of(layout, module);
    half_pitches.push_back(
        {size.rows * double{pixel::Rows::roc_half_pitches}, size.columns * double{pixel::Columns::roc_half_pitches}});
  }
}

std::vector<Crossing> transport(const Collisions& collisions, std::size_t particle, const Tracker& tracker,
                                Random& random) {
  const Vertices& vertices = collisions.vertices;
  const auto& particles = collisions.charged;
  const int vertex = particles.vertex[particle];
  const double eta = particles.eta[particle];
  const double momentum = particles.pt[particle] * std::cosh(eta);
  State state{{vertices.x[vertex], vertices.y[vertex], vertices.z[vertex]},
              Vector3::toward(eta, particles.phi[particle]),
              -particles.kind[particle] * tracking::Field{}.gev_per_cm() / momentum};
  const pixel::Layout& layout = tracker.layout;
  std::vector<Crossing> crossings;
  for (int step = 0; step < layout.barrel_layers + layout.disks; ++step) {
    const int layer = step < layout.barrel_layers || eta > 0 ? step : step + layout.disks;
    double travelled = 0;
    for (const Intersection& intersection : intersections_in(layer, state, tracker)) {
      // Scattering in the previous module has moved the particle a little.
      const Module& module = tracker.geometry.modules[intersection.module];
      const auto rest = path_to(tracker, intersection.module, state.after(intersection.path - travelled));
      if (!rest) continue;
      state = state.after(intersection.path - travelled + *rest);
      travelled = intersection.path + *rest;
      const Vector3 position = local_position(module, state);
      const Vector3 direction = in_frame(module, state.direction);
      crossings.push_back(
          {intersection.module, position.x, position.y, direction.x / direction.z, direction.y / direction.z});
      const double material = materials.at(tracker.kind_of(layer)) / std::abs(direction.z);
      state.direction = scattered(state.direction, momentum, material, random);
    }
  }
  return crossings;
}

}  // namespace fedreco::sim
