#pragma once

// Converts ADC counts to electrons. In the templates, Int is std::int32_t or a SIMD vector of them.

#include <cstdint>

#include "pixel/layout.hpp"

namespace fedreco::pixel {

inline constexpr int module_gain_cells = 2 * module_columns;
/// A small module has as many cells in the table as a full one.
constexpr int gain_cells(const Layout& layout) { return layout.modules() * module_gain_cells; }
inline constexpr std::uint8_t noisy_code = 254;
inline constexpr std::uint8_t dead_code = 255;

/// How the gain table's codes become electrons.
struct GainScale {
  float min_gain = 0;
  float gain_step = 0;
  float min_pedestal = 0;
  float pedestal_step = 0;
  // Electrons = VCAL * factor + offset. In the Run 3 form the table already includes the factor and the offset.
  float layer1_factor = 1;
  float layer1_offset = 0;
  float factor = 1;
  float offset = 0;

  bool operator==(const GainScale&) const = default;
};

struct Calibration {
  GainScale scale;
  float min_electrons = 0;
  std::int32_t layer1_end = 0;
};

/// The index in the gain table. One cell covers half a column of a module.
template <class Int>
constexpr Int gain_cell(Int key) {
  // Both shifts give the column. The second gives one more if the row is in the upper half of the module.
  const Int pixel = key & (key_module_step - 1);
  return module_of(key) * module_gain_cells + (pixel >> 8) + ((pixel + 256 - roc_rows) >> 8);
}

inline constexpr int module_pixels = module_rows * module_columns;
constexpr int pixel_in_module(int row, int col) { return col * module_rows + row; }

/// False for a dead or noisy cell, whose digis are dropped.
template <class Int>
constexpr auto is_alive(Int codes) {
  return (codes >> 8) < noisy_code;
}

struct ScalarConvert {
  static constexpr float to_float(std::int32_t value) { return static_cast<float>(value); }
  static constexpr std::int32_t to_int(float value) { return static_cast<std::int32_t>(value); }
};

/// Each operation is rounded to float separately. The build forbids fused multiply-adds, because on some processors
/// they would change some results by one electron.
template <class Convert = ScalarConvert, class Int>
constexpr Int to_electrons(Int key, Int adc, Int codes, const Calibration& calibration) {
  const GainScale& scale = calibration.scale;
  const auto gain = Convert::to_float(codes & 0xFF) * scale.gain_step + scale.min_gain;
  const auto pedestal = Convert::to_float(codes >> 8) * scale.pedestal_step + scale.min_pedestal;
  const auto vcal = Convert::to_float(adc) * gain - pedestal * gain;
  const auto inner = key < calibration.layer1_end;
  auto electrons = vcal * (inner ? scale.layer1_factor : scale.factor) + (inner ? scale.layer1_offset : scale.offset);
  electrons = electrons > calibration.min_electrons ? electrons : calibration.min_electrons;
  return Convert::to_int(electrons < 65535.0F ? electrons : 65535.0F);
}

}  // namespace fedreco::pixel
