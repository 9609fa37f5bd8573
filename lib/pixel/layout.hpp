#pragma once

// The dimensions of the Phase-1 pixel detector, and the key: one integer that identifies a pixel.

#include <cstdint>

namespace fedreco::pixel {

inline constexpr int roc_rows = 80;
inline constexpr int roc_columns = 52;
inline constexpr int module_rocs = 16;
inline constexpr int module_rows = 160;
inline constexpr int module_columns = 416;
inline constexpr int module_count = 1856;
inline constexpr int layer1_modules = 96;
inline constexpr int fed_links = 48;
inline constexpr int link_rocs = 8;

struct DetId {
  std::uint32_t value;

  [[nodiscard]] constexpr bool is_barrel() const { return value >> 25U == 0b1001U; }
  [[nodiscard]] constexpr bool is_endcap() const { return value >> 25U == 0b1010U; }
  [[nodiscard]] constexpr bool is_layer1() const { return is_barrel() && (value >> 20U & 0xFU) == 1; }
  /// Whether ROCs 0 to 7 cover the upper rows.
  [[nodiscard]] constexpr bool first_rocs_are_upper() const {
    return is_layer1() || (is_barrel() && (value >> 2U & 0x3FFU) >= 5);
  }

  /// All arguments count from 1. Positions 1 to 4 and side 1 are at -z.
  static constexpr DetId barrel(std::uint32_t layer, std::uint32_t ladder, std::uint32_t position) {
    return {0b1001U << 25U | layer << 20U | ladder << 12U | position << 2U};
  }
  static constexpr DetId endcap(std::uint32_t side, std::uint32_t disk, std::uint32_t blade, std::uint32_t panel) {
    return {0b1010U << 25U | side << 23U | disk << 18U | blade << 12U | panel << 10U | 1U << 2U};
  }
};

// A key holds module, column and row. Keys sort in the order of the output, and the keys of neighbouring pixels differ
// by constants. In the templates, Int is std::int32_t or a SIMD vector of them.
inline constexpr int key_column_step = 1 << 8;
inline constexpr int key_module_step = 1 << 17;

template <class Int>
constexpr Int make_key(Int module, Int row, Int col) {
  return module << 17 | col << 8 | row;
}
template <class Int>
constexpr Int module_of(Int key) {
  return key >> 17;
}
template <class Int>
constexpr Int col_of(Int key) {
  return key >> 8 & 0x1FF;
}
template <class Int>
constexpr Int row_of(Int key) {
  return key & 0xFF;
}

template <class Int>
constexpr auto in_layer1(Int key) {
  return key < layer1_modules * key_module_step;
}

// A signal holds a digi's ADC count and its electrons.
template <class Int>
constexpr Int make_signal(Int adc, Int electrons) {
  return adc << 16 | electrons;
}
constexpr std::int32_t adc_of(std::int32_t signal) { return signal >> 16; }
template <class Int>
constexpr Int electrons_of(Int signal) {
  return signal & 0xFFFF;
}

struct Digi {
  std::int32_t key;
  std::int32_t signal;
};

/// A digi as one number that sorts by key.
constexpr std::uint64_t sortable(Digi digi) {
  return static_cast<std::uint64_t>(digi.key) << 32U | static_cast<std::uint32_t>(digi.signal);
}
constexpr Digi digi_of(std::uint64_t number) {
  return {static_cast<std::int32_t>(number >> 32U), static_cast<std::int32_t>(number)};
}

}  // namespace fedreco::pixel
