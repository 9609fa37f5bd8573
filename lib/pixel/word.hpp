#pragma once

// A payload word has the link in bits 31:26, the ROC in 25:21, the address in 20:8 and the ADC count in 7:0. In the
// templates, Int is std::int32_t or a SIMD vector of them.

#include <cstdint>

#include "pixel/layout.hpp"

namespace fedreco::pixel {

template <class Int>
constexpr Int link_field(Int word) {
  return word >> 26 & 0x3F;
}
template <class Int>
constexpr Int roc_field(Int word) {
  return word >> 21 & 0x1F;
}
template <class Int>
constexpr Int adc_field(Int word) {
  return word & 0xFF;
}

/// All that decoding needs to know of a ROC, in 32 bits: the key of its pixel (0, 0), and these flags.
namespace roc_entry {
inline constexpr std::int32_t origin = (1 << 28) - 1;
/// If set, rows count down and columns up. If not, rows up and columns down.
inline constexpr std::int32_t upper = 1 << 28;
/// If set, the address is column and row. If not, double column and pixel.
inline constexpr std::int32_t layer1 = 1 << 29;
inline constexpr std::int32_t good = 1 << 30;  ///< Cabled and not flagged bad.

}  // namespace roc_entry

/// A FED's table has a slot for each value of the link and ROC fields. An uncabled ROC's entry is 0.
inline constexpr int link_slots = 32;
inline constexpr int fed_slots = 64 * link_slots;

/// ROC 1 has a link's first slot, so that the eight ROCs of a Phase-1 link share a cache line.
constexpr int slot_of(int link, int roc) { return link * link_slots + roc - 1; }
template <class Int>
constexpr Int slot_of(Int word) {
  return ((word >> 21) - 1) & (fed_slots - 1);
}

template <class Int>
struct DecodedWord {
  Int key;
  Int is_pixel;  ///< Non-zero if the word names a pixel of a good ROC; the key means nothing otherwise.
};

template <class Int>
constexpr DecodedWord<Int> decode(Int word, Int entry) {
  const auto layer1 = (entry & roc_entry::layer1) != 0;
  const Int row = layer1 ? word >> 8 & 0x7F : roc_rows - (word >> 9 & 0x7F);
  const Int col = layer1 ? word >> 15 & 0x3F : (word >> 15 & 0x3E) | (word >> 8 & 1);
  const Int step = col * key_column_step - row;
  const Int key = (entry & roc_entry::origin) + ((entry & roc_entry::upper) != 0 ? step : -step);
  return {key, ((entry & roc_entry::good) != 0) & (row >= 0) & (row < roc_rows) & (col < roc_columns)};
}

/// The inverse of `decode`, for a pixel of the ROC that `entry` describes.
constexpr std::uint32_t encode(std::uint32_t link, std::uint32_t roc, std::int32_t entry, std::int32_t key,
                               std::uint32_t adc) {
  const std::int32_t origin = entry & roc_entry::origin;
  const int sign = (entry & roc_entry::upper) != 0 ? 1 : -1;
  const int row = sign * (row_of(origin) - row_of(key));
  const int col = sign * (col_of(key) - col_of(origin));
  const int address =
      (entry & roc_entry::layer1) != 0 ? col << 7 | row : col / 2 << 8 | (2 * (roc_rows - row) + col % 2);
  return link << 26U | roc << 21U | static_cast<std::uint32_t>(address) << 8U | adc;
}

}  // namespace fedreco::pixel
