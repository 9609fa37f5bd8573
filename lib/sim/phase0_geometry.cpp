#include "sim/phase0_geometry.hpp"

#include "pixel/modules.hpp"

namespace fedreco::sim {
namespace {

using pixel::phase0;
using pixel::Phase0Module;

// The dimensions are those of CMS's design (cmsSimGeom-14.root in cms-data/Fireworks-Geometry).

/// For each layer, the radius of the ladders that face inward and of those that face outward.
constexpr std::array<std::array<double, 2>, 3> ladder_radii{
    {{4.13785, 4.61295}, {7.04850, 7.52274}, {9.92078, 10.39286}}};
constexpr std::array<double, 2> blade_planes{35.5, 48.5};
constexpr std::array<double, Phase0Module::blade_modules> plaquette_radii{6.2295, 8.7025,  11.5759, 14.05,
                                                                          7.41,   10.3408, 13.2722};

/// A half-layer's shift in cm, and then its small rotation about x, y and z in mrad.
struct RigidMove {
  Vector3 shift;
  Vector3 milliradians;

  [[nodiscard]] Vector3 turn(const Vector3& vector) const { return vector + milliradians.cross(vector) * 1e-3; }
};

// By layer, for the inner and then the outer half. These are our least-squares fits to the corners of 1,026 modules,
// which CMS stored in three events of 2011 and 2012 (4lepton.ig in cms-outreach/ispy-webgl).
constexpr std::array<std::array<RigidMove, 2>, 7> half_layer_moves{{
    {{{{-0.1513, -0.4380, -0.4296}, {0.313, 1.314, -0.690}}, {{-0.1519, -0.3815, -0.4611}, {0.487, -0.410, -1.811}}}},
    {{{{-0.1459, -0.4358, -0.4176}, {0.309, 1.074, -0.668}}, {{-0.1568, -0.3897, -0.4511}, {0.479, -0.638, -0.897}}}},
    {{{{-0.1326, -0.4341, -0.4313}, {0.255, 0.904, -0.495}}, {{-0.1944, -0.3778, -0.4543}, {0.642, -0.508, -0.118}}}},
    {{{{-0.0162, -0.4016, -0.2711}, {-0.491, 0.358, -0.647}}, {{-0.1049, -0.3228, -0.2924}, {0.547, -0.310, -1.906}}}},
    {{{{-0.0028, -0.4040, -0.2818}, {0.055, -0.372, 0.088}}, {{-0.1304, -0.3678, -0.2866}, {-0.166, 0.424, -2.575}}}},
    {{{{-0.0623, -0.3367, -0.4045}, {-0.344, -1.268, 0.546}}, {{-0.0073, -0.3074, -0.5221}, {0.277, 2.066, -2.108}}}},
    {{{{0.0484, -0.3340, -0.3847}, {-0.517, 1.017, -0.092}}, {{-0.0445, -0.2469, -0.4985}, {-0.704, 0.616, -2.020}}}},
}};
/// The rms distance, along a local axis, that the fit leaves between a module and its place.
constexpr float misplacement = 0.010F;

/// A placement at azimuth 0, and the azimuth to which it is turned.
struct TurnedPlacement {
  Placement placement;
  double azimuth;
};

/// Ladders face out and in by turns. At the top and at the bottom, two half ladders share one place.
TurnedPlacement on_ladder(const Phase0Module& module) {
  constexpr double half_module_offset = 0.405;
  const int quarter = module.quarter();
  const int place = module.support - 1 - (module.support > quarter ? 1 : 0) - (module.support > 3 * quarter ? 1 : 0);
  const bool faces_out = (module.support + module.layer) % 2 == 1;
  const double side = faces_out ? 1 : -1;
  const bool is_half = size_of(phase0, module.index()).rows == 1;
  const Vector3 centre{ladder_radii.at(module.layer).at(faces_out ? 1 : 0), is_half ? -side * half_module_offset : 0,
                       (module.position - (pixel::ladder_modules + 1) / 2.0) * module_spacing};
  return {{centre, {0, -side, 0}, {0, 0, -1}}, (place + 0.5) * 360 * degree / (4 * quarter - 2)};
}

/// A blade is turned by 20 degrees about the radius, and has a panel on each face. Six blades in a row climb in z.
TurnedPlacement on_blade(const Phase0Module& module) {
  constexpr double step_in_z = 0.6;
  constexpr double half_thickness = 0.3792;
  const int disk = module.layer - phase0.barrel_layers;
  const double side = disk < phase0.disks ? 1 : -1;
  const double face = module.panel == 1 ? -1 : 1;
  const double sine = std::sin(20 * degree);
  const double cosine = std::cos(20 * degree);
  const double z = blade_planes.at(disk % phase0.disks) + step_in_z * ((module.support - 1) % 6 - 2.5);
  const int on_own_blade = (module.index() - phase0.first_modules.at(module.layer)) % Phase0Module::blade_modules;
  const Vector3 centre{plaquette_radii.at(on_own_blade), face * half_thickness * sine,
                       side * (z + face * half_thickness * cosine)};
  return {{centre, {face, 0, 0}, {0, side * cosine, -sine}},
          (module.support - 0.5) * 360 * degree / Phase0Module::blades};
}

tracking::Module phase0_module_at(int index, const RigidMove& move) {
  const Phase0Module own = Phase0Module::at(index);
  const TurnedPlacement place = own.is_barrel() ? on_ladder(own) : on_blade(own);
  tracking::Module module{.detid = detid_of(phase0, index).value,
                          .thickness = own.is_barrel() ? 0.0285F : 0.0270F,
                          .errors = tracking::phase0_hit_errors(index)};
  place.placement.apply([&](const Vector3& vector) { return move.turn(vector.turned(place.azimuth)); }, move.shift,
                        module);
  // The tangent of the Lorentz angle is 0.4, and the mean charge drifts through half the sensor.
  const float drift = 0.2F * module.thickness;
  module.shift = {drift * module.rotation[7], -drift * module.rotation[6]};
  return module;
}

}  // namespace

Rings phase0_rings() {
  Rings rings;
  for (int layer = 0; layer < phase0.layers(); ++layer) {
    const int first = phase0.first_modules.at(layer);
    const int disk = layer - phase0.barrel_layers;
    if (disk < 0) {
      const auto [inner, outer] = ladder_radii.at(layer);
      const int ladders = phase0.modules_in(layer) / pixel::ladder_modules;
      rings.push_back({{first, ladders, pixel::ladder_modules, (inner + outer) / 2, 0, module_spacing / 2, 2, 0.5}});
    } else {
      const double z = (disk < phase0.disks ? 1 : -1) * blade_planes.at(disk % phase0.disks);
      rings.push_back({{first, Phase0Module::blades, Phase0Module::blade_modules, 10.2, z, 4.9, 1, 0.5}});
    }
  }
  return rings;
}

tracking::Geometry phase0_design() {
  tracking::Geometry geometry;
  for (int index = 0; index < phase0.modules(); ++index) geometry.modules.push_back(phase0_module_at(index, {}));
  return geometry;
}

tracking::Geometry phase0_as_installed() {
  tracking::Geometry geometry;
  for (int index = 0; index < phase0.modules(); ++index) {
    const Phase0Module own = Phase0Module::at(index);
    tracking::Module module =
        phase0_module_at(index, half_layer_moves.at(own.layer).at(own.is_in_outer_half() ? 1 : 0));
    for (float& error : module.errors) error = std::hypot(error, misplacement);
    geometry.modules.push_back(module);
  }
  return geometry;
}

}  // namespace fedreco::sim
