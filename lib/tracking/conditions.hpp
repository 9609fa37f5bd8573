#pragma once

// The conditions of hits and tracks on the host, in cm. Each `validate` and `from_table` throws InputError.

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/table.hpp"
#include "pixel/layout.hpp"

namespace fedreco::tracking {

/// A sensor's position and response. From the sensor's centre, local x grows with the row and local y with the column.
struct Module {
  std::uint32_t detid = 0;
  std::array<float, 3> centre{};
  std::array<float, 9> rotation{};  ///< Local to global, row by row.
  float thickness = 0;
  std::array<float, 2> shift{};  ///< Added to a local position, to undo the Lorentz drift.
  /// Three errors in x, then three in y: for a cluster of several pixels, of one pixel, and of one big pixel.
  std::array<float, 6> errors{};

  /// The global origin in the local frame.
  [[nodiscard]] std::array<float, 3> origin() const;
  void validate() const;
  bool operator==(const Module&) const = default;
};

/// One of a module's real numbers, with its name in files.
struct ModuleValue {
  std::string_view name;
  float* value;
  float least;
  float most;
};
std::vector<ModuleValue> values_of(Module& module);

/// The errors of Module::errors that CMSSW's Run 1 triplets take for all clusters of a Phase-0 module.
std::array<float, 6> phase0_hit_errors(int module);

struct Geometry {
  static constexpr std::string_view table_name = "pixel/geometry";
  std::vector<Module> modules;  ///< By module index.
  bool has_stand_ins = false;   ///< CMS's alignment is there, but its global position or its Lorentz angles are not.

  /// The detector follows from the number of modules.
  [[nodiscard]] const pixel::Layout& layout() const;
  void validate() const;
  [[nodiscard]] Table to_table() const;
  static Geometry from_table(const Table& table);
};

struct BeamSpot {
  static constexpr std::string_view table_name = "pixel/beam_spot";
  std::array<float, 3> position{};

  /// Whether it is inside the beam pipe, and within the length of the barrel.
  [[nodiscard]] bool is_possible() const;
  void validate() const;
  [[nodiscard]] Table to_table() const;
  static BeamSpot from_table(const Table& table);
};

/// The magnetic field, which is uniform and points along +z.
struct Field {
  static constexpr std::string_view table_name = "pixel/field";
  double tesla = 3.8112024;  ///< The value that CMSSW's pixel tracking uses for the centre of the 3.8 T solenoid.

  [[nodiscard]] bool is_off() const { return tesla == 0; }
  /// A track's pT divided by its radius.
  [[nodiscard]] constexpr double gev_per_cm() const { return 0.00299792458 * tesla; }
  void validate() const;
  [[nodiscard]] Table to_table() const;
  static Field from_table(const Table& table);
};

}  // namespace fedreco::tracking
