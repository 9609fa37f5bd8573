#pragma once

// The conditions and the configuration as kernels read them.

#include "ecal/conditions.hpp"
#include "ecal/config.hpp"
#include "fit/matrix.hpp"

namespace fedreco::ecal {

/// One cache line.
struct alignas(64) Crystal {
  std::array<float, gain_count> pedestal;
  std::array<float, gain_count> rms;
  std::array<float, gain_count> gain;  ///< What a count of that gain is in counts of x12.
  float intercalib;
  float time_shift;  ///< The calibration and the offset, in ns.
  std::uint32_t shape;
  std::uint32_t status_flags;  ///< The flags that its hits start with.
  std::uint8_t laser_region;   ///< From 0.
};

struct alignas(32) LaserConstants {
  std::array<float, laser_points> response;
  std::array<float, laser_points> linear;
  float reference;
  float alpha;
};

struct LaserTimes {
  std::array<std::uint64_t, laser_points> response;
  std::array<std::uint64_t, laser_points> linear;
};

/// The template, then the lower triangle of its covariance.
inline constexpr int shape_floats = 92;
struct alignas(64) Shape {
  std::array<float, shape_floats> values;
};

/// What is at an electronics address.
struct alignas(8) Route {
  static constexpr std::uint32_t no_crystal = 1U << 20U;
  static constexpr std::uint32_t no_tower = 1U << 21U;
  static constexpr std::uint32_t excluded = 1U << 22U;  ///< It makes no hit.
  static constexpr std::uint32_t zero_rms = 1U << 23U;  ///< This bit and the next two, by gain.
  std::uint32_t detid;
  std::uint32_t bits;  ///< The dense index, and those flags.

  [[nodiscard]] constexpr bool has(std::uint32_t flags) const { return (bits & flags) != 0; }
  [[nodiscard]] constexpr std::uint32_t crystal() const { return bits & (no_crystal - 1); }
};

struct Part : PartConfig {
  std::array<std::array<float, 12>, gain_count> correlation;  ///< By lag, padded.
  std::array<float, time_bias_points> bias_amplitude;
  std::array<float, time_bias_points> bias;
  std::array<float, sample_count> highest_ratio;  ///< Of two samples that far apart.
  float adc_to_gev;
  std::uint32_t sample_mask;
  bool is_barrel;
};

template <template <class> class List>
struct CalibrationOf {
  List<Route> routes;      ///< By ElectronicsId::index.
  List<Crystal> crystals;  ///< By dense index, as is the next.
  List<LaserConstants> lasers;
  List<LaserTimes> laser_times;  ///< By region.
  List<Shape> shapes;
  List<Part> parts;
  FitConfig fit;
  bool every_crossing;  ///< The bunch spacing is 25 ns.

  [[nodiscard]] constexpr const Part& part_of(std::uint32_t crystal) const {
    return parts[crystal < barrel_count ? 0 : 1];
  }
};

template <class T>
using Owned = std::vector<T>;
template <class T>
using Borrowed = std::span<const T>;

using Calibration = CalibrationOf<Borrowed>;

struct HostCalibration : CalibrationOf<Owned> {
  HostCalibration(const Conditions& conditions, const Config& config);

  /// `place` gives a span for each list.
  template <class Place>
  [[nodiscard]] Calibration view(Place place) const {
    return {place(routes), place(crystals), place(lasers), place(laser_times),
            place(shapes), place(parts),    fit,           every_crossing};
  }
  [[nodiscard]] Calibration view() const {
    return view([](const auto& list) { return std::span(list); });
  }
};

}  // namespace fedreco::ecal
