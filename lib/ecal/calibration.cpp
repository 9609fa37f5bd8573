#include "ecal/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "core/error_record.hpp"
#include "ecal/flags.hpp"

namespace fedreco::ecal {
namespace {

using enum Constant;

Part make_part(const HostCalibration::Source& source, const PartConfig& config, Subdetector which) {
  Part part{};
  static_cast<PartConfig&>(part) = config;
  for (int gain = 0; gain < gain_count; ++gain) {
    std::ranges::copy(source(correlations).of(which).subspan(gain * sample_count, sample_count),
                      part.correlation[gain].begin());
  }
  for (int point = 0; point < time_bias_points; ++point) {
    part.bias_amplitude[point] = source(time_bias).of(which)[2 * point];
    part.bias[point] = source(time_bias).of(which)[2 * point + 1];
  }
  for (int apart = 0; apart < sample_count; ++apart) {
    part.highest_ratio[apart] = static_cast<float>(std::exp(apart / double{config.beta}) - 0.001);
  }
  part.model = {lanes::PowerTable::of(config.alpha), {}, config.alpha * config.beta};
  for (int i = 0; i < sample_count; ++i)
    part.model.decay[i] = static_cast<float>(std::exp((sample_count / 2.0 - i) / config.beta));
  part.adc_to_gev = source(adc_to_gev).of(which)[0];
  part.sample_mask = static_cast<std::uint32_t>(source(sample_mask).of(which)[0]);
  part.is_barrel = which == Subdetector::barrel;
  return part;
}

Shape make_shape(std::span<const float> pulse, std::span<const float> covariance) {
  Shape shape{};
  std::ranges::copy(pulse, shape.values.begin());
  for (int i = 0; i < template_length; ++i) {
    for (int j = 0; j <= i; ++j)
      shape.values[template_length + fit::triangle_index(i, j)] = covariance[i * template_length + j];
  }
  return shape;
}

int status_code(const Constants& statuses, int index) { return static_cast<int>(statuses.of(index)[0]) & 31; }

std::vector<Route> make_routes(const EndcapMap& map, const Constants& statuses, const Config& config,
                               std::span<const Crystal> crystals) {
  std::vector<Route> routes(ElectronicsId::count, {no_detid, Route::no_crystal});
  for (int index = 0; index < crystal_count; ++index) {
    const Crystal& crystal = crystals[index];
    auto bits = static_cast<std::uint32_t>(index);
    if (std::ranges::count(config.excluded_statuses, status_code(statuses, index)) > 0 ||
        (config.kill_dead_channels && (crystal.status_flags & flag::any_dead) != 0)) {
      bits |= Route::excluded;
    }
    for (unsigned gain = 0; gain < gain_count; ++gain) bits |= crystal.rms[gain] == 0 ? Route::zero_rms << gain : 0;
    routes[map.electronics_of(index).index()] = {raw_ids()[index], bits};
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
  const Source source = [&](Constant constant) -> const Constants& { return conditions[constant]; };
  fit = config.fit;
  every_crossing = conditions[bunch_spacing].of(0)[0] == 25;
  set_parts(source, config);
  set_shapes(source);
  set_crystals(source, conditions.map, shapes.size(), config);
  set_lasers(source);
}

void HostCalibration::set_parts(const Source& source, const Config& config) {
  parts = {make_part(source, config.barrel, Subdetector::barrel),
           make_part(source, config.endcap, Subdetector::endcap)};
}

void HostCalibration::set_shapes(const Source& source) {
  const Constants& pulses = source(templates);
  const Constants& matrices = source(covariances);
  const bool is_uniform = pulses.is_uniform() && matrices.is_uniform();
  shapes.reserve(is_uniform ? 2 : crystal_count);
  for (int index = 0; index < crystal_count; index += is_uniform ? barrel_count : 1)
    shapes.push_back(make_shape(pulses.of(index), matrices.of(index)));
}

void HostCalibration::set_crystals(const Source& source, const EndcapMap& map, std::size_t shape_count,
                                   const Config& config) {
  const Constants& all_levels = source(pedestals);
  const Constants& all_ratios = source(gain_ratios);
  const Constants& factors = source(intercalib);
  const Constants& times = source(time_calib);
  const Constants& offsets = source(time_offset);
  const Constants& statuses = source(status);
  crystals.reserve(crystal_count);
  for (int index = 0; index < crystal_count; ++index) {
    const auto levels = all_levels.of(index);
    const auto ratios = all_ratios.of(index);
    crystals.push_back(
        {.pedestal = {levels[0], levels[2], levels[4]},
         .rms = {levels[1], levels[3], levels[5]},
         .gain = {1, ratios[0], ratios[0] * ratios[1]},
         .intercalib = factors.of(index)[0],
         .time_shift = times.of(index)[0] + offsets.of(index)[0],
         .shape = static_cast<std::uint32_t>(shape_count == crystal_count ? index : index / barrel_count),
         .status_flags = flag::of_status(status_code(statuses, index)),
         .laser_region = static_cast<std::uint8_t>(map.laser_region_of(index) - 1)});
  }
  routes = make_routes(map, statuses, config, crystals);
}

void HostCalibration::set_lasers(const Source& source) {
  const Constants& responses = source(laser);
  const Constants& corrections = source(linear);
  const Constants& references = source(laser_reference);
  const Constants& alphas = source(laser_alpha);
  lasers.reserve(crystal_count);
  for (int index = 0; index < crystal_count; ++index) {
    const auto p = responses.of(index);
    const auto l = corrections.of(index);
    lasers.push_back({{p[0], p[1], p[2]}, {l[0], l[1], l[2]}, references.of(index)[0], alphas.of(index)[0]});
  }
  laser_times.resize(laser_region_count);
  for (std::size_t i = 0; i < responses.times.size(); ++i) {
    laser_times[i / laser_points].response[i % laser_points] = responses.times[i];
    laser_times[i / laser_points].linear[i % laser_points] = corrections.times[i];
  }
}

}  // namespace fedreco::ecal
