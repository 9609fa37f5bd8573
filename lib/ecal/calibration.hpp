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

/// The tables of the calibration. A `List` is a vector on the host, and a View on the device.
template <template <class> class List>
struct CalibrationOf {
  List<Route> routes;            ///< By ElectronicsId::index.
  List<Crystal> crystals;        ///< By dense index.
  List<LaserConstants> lasers;   ///< By dense index.
  List<LaserTimes> laser_times;  ///< By laser region.
  List<Shape> shapes;            ///< By Crystal::shape.
  List<Part> parts;              ///< The barrel, then the endcaps.
  FitConfig fit;
  bool every_crossing;  ///< True if the bunch spacing is 25 ns.
};

template <class T>
using HostTable = std::vector<T>;

struct HostCalibration : CalibrationOf<HostTable> {
  HostCalibration(const Conditions& conditions, const Config& config);
};

}  // namespace fedreco::ecal
