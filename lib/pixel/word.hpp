#pragma once

// A payload word has the link in bits 31:26, the ROC in 25:21, the address in 20:8 and the ADC count in 7:0. In the
// templates, Int is std::int32_t or a SIMD vector of them.

#include <cstdint>
#include <span>

#include "core/error_record.hpp"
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

constexpr std::int32_t make(DetId detid, std::int32_t module, std::int32_t roc_in_module, bool bad) {
  const bool is_upper = (roc_in_module < module_rocs / 2) == detid.first_rocs_are_upper();
  const std::int32_t first_col = roc_columns * (roc_in_module % (module_rocs / 2));
  const std::int32_t key =
      is_upper ? make_key(module, module_rows - 1, first_col) : make_key(module, 0, module_columns - 1 - first_col);
  return key | (is_upper ? upper : 0) | (detid.is_layer1() ? layer1 : 0) | (bad ? 0 : good);
}
}  // namespace roc_entry

/// A FED's table has a slot for each value of the link field and each ROC of a link. An uncabled ROC's entry is 0.
inline constexpr int fed_slots = 64 * link_rocs;

/// The result is inside the table for any word. It is the slot of the word's ROC only if has_roc_number(word).
template <class Int>
constexpr Int slot_of(Int word) {
  return link_field(word) * link_rocs + ((roc_field(word) - 1) & (link_rocs - 1));
}
template <class Int>
constexpr auto has_roc_number(Int word) {
  return ((roc_field(word) - 1) & ~(link_rocs - 1)) == 0;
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
  return {key, has_roc_number(word) & ((entry & roc_entry::good) != 0) & (row >= 0) & (row < roc_rows) &
                   (col < roc_columns)};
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

/// One FED's part of the cabling, by slot.
struct FedCabling {
  std::span<const std::int32_t> entries;
  std::span<const std::uint32_t> detids;  ///< no_detid for an uncabled ROC.
};

constexpr ErrorType status_word_type(std::int32_t word, bool link_is_cabled) {
  const std::int32_t trailer_bits = word >> 8 & 0xF;
  switch (roc_field(word)) {
    case 25:
      return link_is_cabled ? ErrorType::masked_channel : ErrorType::none;
    case 28:
      return ErrorType::fifo_almost_full;
    case 29:  // A timeout comes as two words, and only one of them gets a record.
      return (word >> 20 & 1) != 0 ? ErrorType::channel_timeout : ErrorType::none;
    case 30:
      if (trailer_bits == 8) return ErrorType::wrong_roc_count;
      return trailer_bits == 1 ? ErrorType::overflow : ErrorType::none;
    case 31:
      return ErrorType::event_number_mismatch;
    default:  // Gap and filler words.
      return ErrorType::none;
  }
}

/// The record for a word that gave no pixel. Its type is `none` for padding, harmless status words and bad ROCs.
constexpr ErrorRecord error_record_for(std::int32_t word, std::uint16_t fed, const FedCabling& cabling) {
  constexpr int first_status_roc = 25;
  const int first_slot = link_field(word) * link_rocs;
  const std::uint32_t link_module = cabling.detids[first_slot];
  const auto record = [&](ErrorType type, std::uint32_t detid) {
    return ErrorRecord{fed, type, detid, static_cast<std::uint32_t>(word)};
  };
  if (word == 0) return {};
  if (roc_field(word) >= first_status_roc) return record(status_word_type(word, link_module != no_detid), link_module);
  if (link_module == no_detid) return record(ErrorType::bad_link, no_detid);
  const std::uint32_t roc_module = cabling.detids[slot_of(word)];
  if (!has_roc_number(word) || roc_module == no_detid) return record(ErrorType::bad_roc, link_module);
  if ((cabling.entries[slot_of(word)] & roc_entry::good) == 0) return {};
  return record(ErrorType::bad_address, roc_module);
}

}  // namespace fedreco::pixel
