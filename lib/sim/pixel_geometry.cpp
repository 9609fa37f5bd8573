#include "sim/pixel_geometry.hpp"

#include <array>

#include "pixel/modules.hpp"
#include "pixel/sensor.hpp"

namespace fedreco::sim {
namespace {

using namespace tracking;
using pixel::ladder_modules;
using pixel::phase1;

constexpr int barrel_layers = phase1.barrel_layers;
constexpr double micron = 1e-4;
constexpr std::array<double, barrel_layers> barrel_radii{2.9, 6.8, 10.9, 16.0};
constexpr std::array<double, 3> disk_places{32, 39.5, 49};
constexpr int inner_ring_modules = 44;

struct Response {
  double shift;  ///< The Lorentz shift if the field lies in the sensor's plane. A disk's tilted sensors get less.
  std::array<double, 6> errors;
};

// The values are in microns, for each barrel layer and then for the disks. The errors are the resolutions of simulated
// hits.
constexpr std::array<Response, barrel_layers + 1> responses{{
    {-35, {5, 22, 45, 15, 34, 75}},
    {-42, {6, 13, 43, 15, 34, 70}},
    {-49, {8, 11, 39, 14, 34, 68}},
    {-54, {10, 12, 36, 14, 34, 68}},
    {-40, {7, 7, 37, 8, 21, 65}},
}};

/// The centre and the sensor's local x and y axes are given for azimuth 0. The module is then rotated to `azimuth`.
Module make_module(int index, double azimuth, Vector3 centre, Vector3 x_axis, Vector3 y_axis) {
  const int layer = phase1.layer_of(index);
  const Response& response = responses.at(std::min(layer, barrel_layers));
  Module module{.detid = detid_of(phase1, index).value, .thickness = layer < barrel_layers ? 0.0285F : 0.0290F};
  Placement{centre, x_axis, y_axis}.apply([&](const Vector3& vector) { return vector.turned(azimuth); }, {}, module);
  // Charge drifts across the part of the field that lies in the sensor's plane.
  module.shift = {static_cast<float>(-response.shift * micron * y_axis.z),
                  static_cast<float>(response.shift * micron * x_axis.z)};
  for (std::size_t k = 0; k < module.errors.size(); ++k)
    module.errors[k] = static_cast<float>(response.errors[k] * micron);
  return module;
}

/// Ladders overlap by sitting on the two sides of their support, facing out and in.
void add_ladder(const Ring& ring, int place, double azimuth, std::vector<Module>& modules) {
  const double side = place % 2 == 0 ? 1 : -1;
  for (int k = 0; k < ladder_modules; ++k) {
    const Vector3 centre{ring.radius + 0.17 * side, 0, (k - (ladder_modules - 1) / 2.0) * module_spacing};
    modules.push_back(make_module(static_cast<int>(modules.size()), azimuth, centre, {0, -side, 0}, {0, 0, -1}));
  }
}

/// A disk's modules lie along the radius and are turned by 20 degrees about it, like a turbine's blades. The inner ring
/// also leans by 12 degrees.
void add_blade(const Ring& ring, int place, double azimuth, std::vector<Module>& modules) {
  const double side = ring.z > 0 ? 1 : -1;
  const double lean = ring.places == inner_ring_modules ? 12 * degree : 0;
  const Vector3 y_axis{std::cos(lean), 0, side * std::sin(lean)};
  const Vector3 across{0, -side, 0};
  const Vector3 x_axis = across * std::cos(20 * degree) + across.cross(y_axis) * std::sin(20 * degree);
  const Vector3 centre{ring.radius, 0, ring.z + (place % 2 == 0 ? 0.2 : -0.2)};
  modules.push_back(make_module(static_cast<int>(modules.size()), azimuth, centre, x_axis, y_axis));
}

std::vector<Ring> make_rings(int layer) {
  constexpr double half_length = 8 * pixel::Columns::roc_half_pitches * double{pixel::Columns::pitch};
  const int first = phase1.first_modules.at(layer);
  const int modules = phase1.modules_in(layer);
  if (layer < barrel_layers)
    return {{first, modules / ladder_modules, ladder_modules, barrel_radii.at(layer), 0, half_length, 1}};
  const double side = layer < barrel_layers + 3 ? 1 : -1;
  const double z = disk_places.at((layer - barrel_layers) % 3);
  return {{first, inner_ring_modules, 1, 7.8, side * (z + 0.9), half_length, 3},
          {first + inner_ring_modules, modules - inner_ring_modules, 1, 12.8, side * (z - 0.9), half_length, 3}};
}

}  // namespace

Rings phase1_rings() {
  Rings rings;
  for (int layer = 0; layer < phase1.layers(); ++layer) rings.push_back(make_rings(layer));
  return rings;
}

Geometry pixel_geometry() {
  Geometry geometry;
  for (const std::vector<Ring>& layer : phase1_rings()) {
    for (const Ring& ring : layer) {
      for (int place = 0; place < ring.places; ++place) {
        (ring.is_barrel() ? add_ladder : add_blade)(ring, place, 360 * degree * place / ring.places, geometry.modules);
      }
    }
  }
  return geometry;
}

}  // namespace fedreco::sim
