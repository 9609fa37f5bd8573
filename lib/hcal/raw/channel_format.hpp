#pragma once

// The format of a channel in a uHTR's payload. A channel is a 16-bit header, which has bit 15 set, and all 16-bit words
// up to the next header.

#include "daq/framing.hpp"
#include "hcal/ids.hpp"

namespace fedreco::hcal {

using daq::bit_field;

enum class Flavour : std::uint8_t { endcap, marked_endcap, forward, barrel, trigger, qie8, long_qie8, technical };

struct Sample {
  std::uint32_t word;  ///< Flavour 2 has its second word in the high half.
  std::uint8_t adc;
  std::uint8_t tdc;  ///< The TDC and the capid are 0 if the flavour does not have them.
  std::uint8_t capid;
};

struct ChannelWords {
  const std::uint16_t* start;         ///< The header.
  std::uint32_t length;               ///< The number of words after the header.
  std::uint16_t first_word = *start;  ///< A copy of the header, so that the compiler need not load it again.

  static constexpr std::uint16_t padding = 0xF000;
  static constexpr std::uint16_t simulated_padding = 0xD07F;
  static constexpr std::uint32_t link_error = 2;
  static constexpr std::uint32_t capid_error = 1;

  [[nodiscard]] constexpr std::uint16_t header() const { return first_word; }
  [[nodiscard]] constexpr Flavour flavour() const { return static_cast<Flavour>(bit_field(header(), 12, 3)); }
  [[nodiscard]] constexpr bool is_padding() const {
    return length == 0 && (header() >> 8U == padding >> 8U || header() == simulated_padding);
  }
  /// A technical channel is not decoded, except for type 15, which holds QIE8 samples.
  [[nodiscard]] constexpr bool is_opaque() const {
    return flavour() == Flavour::technical && bit_field(header(), 8, 4) != 15;
  }
  [[nodiscard]] constexpr bool is_qie8() const { return flavour() >= Flavour::qie8 && !is_opaque(); }
  [[nodiscard]] constexpr bool is_qie11() const {
    return flavour() <= Flavour::barrel && flavour() != Flavour::forward;
  }

  [[nodiscard]] constexpr std::uint32_t error_bits() const {
    return flavour() == Flavour::technical ? 0 : bit_field(header(), 10, 2);
  }

  [[nodiscard]] constexpr bool is_marked() const {
    // One byte per flavour gives the position of the mark-and-pass bit in the header. Position 15 means always marked,
    // and 16 means never. CMSSW ignores bit 8 of flavour 3.
    constexpr std::uint64_t bits = 0x1007071010080F10;
    return bit_field(header(), bit_field(bits, 8 * static_cast<unsigned>(flavour()), 8), 1) != 0;
  }

  /// The address within the board: crate and slot are 0. An opaque channel has its type and id as fibre and channel.
  [[nodiscard]] constexpr Address address() const {
    const auto field = [&](unsigned lowest, unsigned count) {
      return static_cast<int>(bit_field(header(), lowest, count));
    };
    if (flavour() <= Flavour::barrel) return {0, 0, field(3, 5), field(0, 3)};
    if (flavour() == Flavour::trigger) return {0, 0, field(4, 4), field(0, 4), true};
    return is_opaque() ? Address{0, 0, field(8, 4), field(0, 8)} : Address{0, 0, field(2, 5), field(0, 2)};
  }

  [[nodiscard]] constexpr std::uint32_t sample_count() const {
    return flavour() == Flavour::forward ? length / 2 : flavour() == Flavour::qie8 ? 2 * length : length;
  }

  /// `known` is the channel's flavour. If the caller passes a constant, the compiler removes the other branches.
  [[nodiscard]] constexpr Sample sample(std::uint32_t index, Flavour known) const {
    const auto byte = [](std::uint32_t word, unsigned lowest, unsigned count) {
      return static_cast<std::uint8_t>(bit_field(word, lowest, count));
    };
    const std::uint8_t rotated = byte((header() >> 8U) + index, 0, 2);
    if (known == Flavour::forward) {
      const std::uint32_t pair = start[1 + 2 * index] | std::uint32_t{start[2 + 2 * index]} << 16U;
      return {pair, byte(pair, 0, 8), byte(pair, 16, 6), byte(pair, 28, 2)};
    }
    if (known == Flavour::qie8)
      return {start[1 + index / 2], byte(start[1 + index / 2], 8 * (index % 2), 7), 0, rotated};
    const std::uint32_t word = start[1 + index];
    if (known <= Flavour::marked_endcap) return {word, byte(word, 0, 8), byte(word, 8, 6), rotated};
    if (known == Flavour::barrel) return {word, byte(word, 0, 8), byte(word, 8, 2), byte(word, 10, 2)};
    if (known == Flavour::trigger) return {word, byte(word, 0, 8), 0, 0};
    return is_opaque() ? Sample{word, 0, 0, 0} : Sample{word, byte(word, 0, 7), 0, byte(word, 8, 2)};
  }
  [[nodiscard]] constexpr Sample sample(std::uint32_t index) const { return sample(index, flavour()); }

  /// The index of the sample of interest, or -1. For a QIE8, it is the board's number of presamples.
  [[nodiscard]] constexpr int soi(std::uint32_t presamples) const {
    if (flavour() >= Flavour::qie8) return is_qie8() && presamples < sample_count() ? static_cast<int>(presamples) : -1;
    const bool is_pairs = flavour() == Flavour::forward;
    const std::uint32_t end = is_pairs ? length & ~1U : length;
    for (std::uint32_t at = 0; at < end; at += is_pairs ? 2 : 1) {
      if ((start[1 + at] & (is_pairs ? 0x2000U : 0x4000U)) != 0) return static_cast<int>(is_pairs ? at / 2 : at);
    }
    return -1;
  }

  /// Flavour 2 also has a link status bit in each sample. Only that of the sample of interest counts.
  [[nodiscard]] constexpr bool has_bad_link(int soi) const {
    return (error_bits() & link_error) != 0 ||
           (flavour() == Flavour::forward && soi >= 0 && bit_field(start[1 + 2 * soi], 12, 1) == 0);
  }
};

}  // namespace fedreco::hcal
