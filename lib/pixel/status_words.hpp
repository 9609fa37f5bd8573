#pragma once

// The error records for the words that give no pixel. The two detectors' FEDs differ in their status words.

#include <span>

#include "core/error_record.hpp"
#include "pixel/word.hpp"

namespace fedreco::pixel {

/// The values of the ROC field that stand for no ROC.
namespace status {
inline constexpr int invalid_roc = 25;
inline constexpr int gap = 26;
inline constexpr int filler = 27;
inline constexpr int nearly_full = 28;
inline constexpr int timeout = 29;
inline constexpr int trailer = 30;
inline constexpr int event_number = 31;
}  // namespace status

/// Padding never gets a record. Int is std::int32_t or a SIMD vector of them.
template <class Int>
constexpr auto is_padding(Int word) {
  static_assert(status::filler == (status::gap | 1));
  return (word == 0) | ((roc_field(word) | 1) == status::filler);
}

/// One FED's part of the cabling, by slot.
struct FedCabling {
  std::span<const std::int32_t> entries;
  std::span<const std::uint32_t> detids;  ///< no_detid for an uncabled ROC.
  Phase phase;

  /// The module that a link's errors are blamed on. There is none if the link serves several, as on a Phase-0 disk.
  [[nodiscard]] constexpr std::uint32_t module_on(int link) const {
    const std::uint32_t detid = detids[slot_of(link, 1)];
    return phase == Phase::zero && !DetId{detid}.is_barrel() ? no_detid : detid;
  }
};

struct WordFault {
  ErrorType type = ErrorType::none;
  std::uint32_t detid = no_detid;
};

/// A Phase-0 timeout word names links by a group and a mask. This is the first of them, or 0.
constexpr int timed_out_link(std::int32_t word) {
  // Each nine links are a group of four and a group of five.
  const int group = word >> 8 & 7;
  for (int bit = 0; bit < 5; ++bit) {
    if ((word >> bit & 1) != 0) return group / 2 * 9 + group % 2 * 4 + bit + 1;
  }
  return 0;
}

// A timeout comes as two words, and only one of them gets a record.

constexpr WordFault phase0_status(std::int32_t word, const FedCabling& cabling) {
  const std::uint32_t module = cabling.module_on(link_field(word));
  const std::int32_t trailer_bits = word >> 8 & 0xF;
  switch (roc_field(word)) {
    case status::invalid_roc:
      return {ErrorType::masked_channel, module};
    case status::nearly_full:
      return {ErrorType::fifo_almost_full, no_detid};
    case status::timeout:
      return {(word >> 20 & 1) == 0 ? ErrorType::channel_timeout : ErrorType::none,
              cabling.module_on(timed_out_link(word))};
    case status::trailer:
      return {trailer_bits == 4 || trailer_bits == 9 ? ErrorType::overflow : ErrorType::wrong_roc_count, module};
    case status::event_number:
      return {ErrorType::event_number_mismatch, module};
    default:
      return {};
  }
}

constexpr WordFault phase1_status(std::int32_t word, const FedCabling& cabling) {
  const std::uint32_t module = cabling.module_on(link_field(word));
  const std::int32_t trailer_bits = word >> 8 & 0xF;
  switch (roc_field(word)) {
    case status::invalid_roc:
      return {module != no_detid ? ErrorType::masked_channel : ErrorType::none, module};
    case status::nearly_full:
      return {ErrorType::fifo_almost_full, module};
    case status::timeout:
      return {(word >> 20 & 1) != 0 ? ErrorType::channel_timeout : ErrorType::none, module};
    case status::trailer:
      if (trailer_bits == 8) return {ErrorType::wrong_roc_count, module};
      return {trailer_bits == 1 ? ErrorType::overflow : ErrorType::none, module};
    case status::event_number:
      return {ErrorType::event_number_mismatch, module};
    default:
      return {};
  }
}

/// The fault of a word that gave no pixel. Its type is `none` for padding, harmless status words and bad ROCs.
constexpr WordFault fault_of(std::int32_t word, const FedCabling& cabling) {
  if (is_padding(word) != 0) return {};
  if (roc_field(word) >= status::invalid_roc)
    return cabling.phase == Phase::zero ? phase0_status(word, cabling) : phase1_status(word, cabling);

  const std::uint32_t link_module = cabling.module_on(link_field(word));
  if (cabling.phase == Phase::one && link_module == no_detid) return {ErrorType::bad_link, no_detid};
  const std::uint32_t roc_module = cabling.detids[slot_of(word)];
  if (roc_module == no_detid) return {ErrorType::bad_roc, link_module};
  if ((cabling.entries[slot_of(word)] & roc_entry::good) == 0) return {};
  return {ErrorType::bad_address, roc_module};
}

}  // namespace fedreco::pixel
