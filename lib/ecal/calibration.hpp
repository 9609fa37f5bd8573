#pragma once

// The conditions and the configuration, in the layout that kernels read. device_calibration.hpp has the device's copy.

#include <functional>

#include "core/simd/power.hpp"
#include "ecal/conditions.hpp"
#include "ecal/config.hpp"
#include "fit/matrix.hpp"

namespace fedreco::ecal {

/// The constants of one crystal. They fit in one cache line.
struct alignas(64) Crystal {
  std::array<float, gain_count> pedestal;
  std::array<float, gain_count> rms;
  std::array<float, gain_count> gain;  ///< Converts ADC counts of each gain to counts of gain 12.
  float intercalib;
  float time_shift;            ///< The time calibration plus the time offset, in ns.
  std::uint32_t shape;         ///< An index into the shapes.
  std::uint32_t status_flags;  ///< The flags that the channel status gives to every hit.
  std::uint8_t laser_region;   ///< Counted from 0.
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

/// A shape holds the pulse template, then the lower triangle of the template's covariance, then padding.
inline constexpr int shape_floats = 92;
struct alignas(64) Shape {
  std::array<float, shape_floats> values;
};

/// The crystal that is connected to one electronics address.
struct alignas(8) Route {
  static constexpr std::uint32_t no_crystal = 1U << 20U;
  static constexpr std::uint32_t no_tower = 1U << 21U;
  static constexpr std::uint32_t excluded = 1U << 22U;  ///< The crystal gives digis, but no hits.
  static constexpr std::uint32_t zero_rms = 1U << 23U;  ///< The pedestal's rms is 0. There is one bit per gain.
  std::uint32_t detid;
  std::uint32_t bits;  ///< The dense index in bits 19:0, and the flags above.

  [[nodiscard]] constexpr bool has(std::uint32_t flags) const { return (bits & flags) != 0; }
  [[nodiscard]] constexpr std::uint32_t crystal() const { return bits & (no_crystal - 1); }
};

/// The ratio method's model pulse. At a time t after its start, it is proportional to t^alpha exp(-t / beta). The
/// second factor is the same for every start, except for its scale.
struct ModelPulse {
  lanes::PowerTable rise;
  std::array<float, sample_count> decay;
  float rise_time;
};

/// The constants of the barrel, or those of the endcaps.
struct Part : PartConfig {
  std::array<std::array<float, 12>, gain_count> correlation;  ///< Of the noise, by gain and lag. Padded to 12.
  std::array<float, time_bias_points> bias_amplitude;
  std::array<float, time_bias_points> bias;
  std::array<float, sample_count> highest_ratio;  ///< Upper limit on a ratio, by the samples' distance.
  ModelPulse model;
  float adc_to_gev;
  std::uint32_t sample_mask;
  bool is_barrel;

  [[nodiscard]] constexpr bool uses_all_samples() const { return sample_mask == 0x3FF; }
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

/// Its parts can be filled one by one, because the laser responses change far more often than the pulse shapes.
struct HostCalibration : CalibrationOf<HostTable> {
  /// Gives a table of constants, which must stay valid during the call that asked for it.
  using Source = std::function<const Constants&(Constant)>;

  HostCalibration() : CalibrationOf{} {}
  HostCalibration(const Conditions& conditions, const Config& config);

  void set_parts(const Source& source, const Config& config);
  void set_shapes(const Source& source);
  /// Also sets the routes. `shape_count` is the number of shapes that set_shapes makes.
  void set_crystals(const Source& source, const EndcapMap& map, std::size_t shape_count, const Config& config);
  void set_lasers(const Source& source);
};

}  // namespace fedreco::ecal
