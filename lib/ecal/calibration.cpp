#include "ecal/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "core/error_record.hpp"
#include "ecal/flags.hpp"

namespace fedreco::ecal {
namespace {

using enum Constant;

Part make_part(const Conditions& conditions, const PartConfig& config, Subdetector which) {
  Part part{};
  static_cast<PartConfig&>(part) = config;
  for (int gain = 0; gain < gain_count; ++gain) {
    std::ranges::copy(conditions[correlations].of(which).subspan(gain * sample_count, sample_count),
                      part.correlation[gain].begin());
  }
  for (int point = 0; point < time_bias_points; ++point) {
    part.bias_amplitude[point] = conditions[time_bias].of(which)[2 * point];
    part.bias[point] = conditions[time_bias].of(which)[2 * point + 1];
  }
  for (int apart = 0; apart < sample_count; ++apart) {
    part.highest_ratio[apart] = static_cast<float>(std::exp(apart / double{config.beta}) - 0.001);
  }
  part.adc_to_gev = conditions[adc_to_gev].of(which)[0];
  part.sample_mask = static_cast<std::uint32_t>(conditions[sample_mask].of(which)[0]);
  part.is_barrel = which == Subdetector::barrel;
  return part;
}

Shape make_shape(const Conditions& conditions, int index) {
  Shape shape{};
  std::ranges::copy(conditions[templates].of(index), shape.values.begin());
  const auto covariance = conditions[covariances].of(index);
  for (int i = 0; i < template_length; ++i) {
    for (int j = 0; j <= i; ++j)
      shape.values[template_length + fit::triangle_index(i, j)] = covariance[i * template_length + j];
  }
  return shape;
}

int status_code(const Conditions& conditions, int index) {
  return static_cast<int>(conditions[status].of(index)[0]) & 31;
}

Crystal make_crystal(const Conditions& conditions, int index) {
  const auto levels = conditions[pedestals].of(index);
  const auto ratios = conditions[gain_ratios].of(index);
  return {.pedestal = {levels[0], levels[2], levels[4]},
          .rms = {levels[1], levels[3], levels[5]},
          .gain = {1, ratios[0], ratios[0] * ratios[1]},
          .intercalib = conditions[intercalib].of(index)[0],
          .time_shift = conditions[time_calib].of(index)[0] + conditions[time_offset].of(index)[0],
          .shape = 0,
          .status_flags = flag::of_status(status_code(conditions, index)),
          .laser_region = static_cast<std::uint8_t>(conditions.map.laser_region_of(index) - 1)};
}

LaserConstants make_laser(const Conditions& conditions, int index) {
  const auto p = conditions[laser].of(index);
  const auto l = conditions[linear].of(index);
  return {{p[0], p[1], p[2]},
          {l[0], l[1], l[2]},
          conditions[laser_reference].of(index)[0],
          conditions[laser_alpha].of(index)[0]};
}

std::vector<Route> make_routes(const Conditions& conditions, const Config& config, std::span<const Crystal> crystals) {
  std::vector<Route> routes(ElectronicsId::count, {no_detid, Route::no_crystal});
  for (int index = 0; index < crystal_count; ++index) {
    const Crystal& crystal = crystals[index];
    auto bits = static_cast<std::uint32_t>(index);
    if (std::ranges::count(config.excluded_statuses, status_code(conditions, index)) > 0 ||
        (config.kill_dead_channels && (crystal.status_flags & flag::any_dead) != 0)) {
      bits |= Route::excluded;
    }
    for (unsigned gain = 0; gain < gain_count; ++gain) bits |= crystal.rms[gain] == 0 ? Route::zero_rms << gain : 0;
    routes[conditions.map.electronics_of(index).index()] = {raw_ids()[index], bits};
  }
  for (std::size_t first = 0; first < routes.size(); first += tower_crystals) {
    const auto tower = std::span(routes).subspan(first, tower_crystals);
    if (std::ranges::count(tower, no_detid, &Route::detid) < tower_crystals) continue;
    for (Route& route : tower) route.bits |= Route::no_tower;
  }
  return routes;
}

}  // namespace

HostCalibration::HostCalibration(const Conditions& conditions, const Config& config) : CalibrationOf{} {
  fit = config.fit;
  every_crossing = conditions[bunch_spacing].of(0)[0] == 25;
  parts = {make_part(conditions, config.barrel, Subdetector::barrel),
           make_part(conditions, config.endcap, Subdetector::endcap)};
  const bool own_shapes = !conditions[templates].is_uniform() || !conditions[covariances].is_uniform();
  crystals.reserve(crystal_count);
  lasers.reserve(crystal_count);
  shapes.reserve(own_shapes ? crystal_count : 2);
  for (int index = 0; index < crystal_count; ++index) {
    if (own_shapes || index == 0 || index == barrel_count) shapes.push_back(make_shape(conditions, index));
    crystals.push_back(make_crystal(conditions, index));
    crystals.back().shape = static_cast<std::uint32_t>(shapes.size() - 1);
    lasers.push_back(make_laser(conditions, index));
  }
  laser_times.resize(laser_region_count);
  for (std::size_t i = 0; i < conditions[laser].times.size(); ++i) {
    laser_times[i / laser_points].response[i % laser_points] = conditions[laser].times[i];
    laser_times[i / laser_points].linear[i % laser_points] = conditions[linear].times[i];
  }
  routes = make_routes(conditions, config, crystals);
}

}  // namespace fedreco::ecal
