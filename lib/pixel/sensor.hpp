#pragma once

// A sensor's two axes. Lengths are in cm. A big pixel, at the edge of a ROC, is two pitches long. In the templates, Int
// is std::int32_t or a SIMD vector of them.

#include "pixel/layout.hpp"

namespace fedreco::pixel {

struct Rows {
  static constexpr float pitch = 0.0100F;
  static constexpr int roc_pixels = roc_rows;
  static constexpr float roc_half_pitches = 40.5F;  ///< Half the length of the sensor under one ROC.

  template <class Int>
  static constexpr auto is_big(Int row) {
    return row == roc_rows - 1 || row == roc_rows;
  }

  /// In pitches from the sensor's corner.
  template <class Int>
  static constexpr Int lower_edge(Int row) {
    return row > roc_rows ? row + 2 : row == roc_rows ? row + 1 : row;
  }

  /// The pixel that begins at or covers a position, given in pitches from the sensor's corner.
  static constexpr int pixel_at(int pitches) {
    return pitches - (pitches >= roc_rows ? 1 : 0) - (pitches >= roc_rows + 2 ? 1 : 0);
  }
};

struct Columns {
  static constexpr float pitch = 0.0150F;
  static constexpr int roc_pixels = roc_columns;
  static constexpr float roc_half_pitches = 27;

  /// Equals col / roc_columns. SIMD has no integer division.
  template <class Int>
  static constexpr Int roc_of(Int col) {
    return col * 1261 >> 16;
  }

  template <class Int>
  static constexpr auto is_big(Int col) {
    const Int in_roc = col - roc_of(col) * roc_columns;
    return in_roc == 0 || in_roc == roc_columns - 1;
  }

  template <class Int>
  static constexpr Int lower_edge(Int col) {
    return col + roc_of(col) + roc_of(col + (roc_columns - 1));
  }

  static constexpr int pixel_at(int pitches) {
    const int in_roc = pitches % (roc_columns + 2);
    return pitches / (roc_columns + 2) * roc_columns + in_roc - (in_roc > 0 ? 1 : 0) - (in_roc > roc_columns ? 1 : 0);
  }
};

}  // namespace fedreco::pixel
