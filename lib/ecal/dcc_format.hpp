#pragma once

// The format of a fragment from a DCC (data concentrator card). It has a header, blocks from the trigger cards (TCC)
// and the selective readout processor (SRP), and then one block per tower.

#include <span>

#include "daq/framing.hpp"
#include "ecal/numbering.hpp"

namespace fedreco::ecal {

using daq::bit_field;

inline constexpr int dcc_header_words = 9;
inline constexpr int barrel_tcc_words = 18;
inline constexpr int endcap_tcc_words = 9;
inline constexpr int pseudo_strip_tcc_words = 24;
inline constexpr int srp_words = 6;
inline constexpr int crystal_words = 3;
inline constexpr int full_tower_words = 1 + crystal_words * tower_crystals;
/// A DCC has one channel per tower, and two more for the monitoring diodes.
inline constexpr int dcc_channels = dcc_towers + 2;
inline constexpr std::uint32_t last_crossing = 3564;

namespace status {
inline constexpr std::uint32_t disabled = 1;
inline constexpr std::uint32_t timeout = 2;
inline constexpr std::uint32_t suppressed = 7;
inline constexpr std::uint32_t forced_suppression = 15;

/// The DCC left the channel out because of a fault.
constexpr bool is_fault(std::uint32_t code) { return (0b1'0001'0110'1100U >> code & 1U) != 0; }
}  // namespace status

/// The first nine words of a fragment.
struct DccHeader {
  const std::uint64_t* words;

  static constexpr std::uint32_t physics = 1;
  static constexpr std::uint32_t calibration = 2;

  [[nodiscard]] constexpr std::uint32_t trigger_type() const { return bit_field(words[0], 56, 4); }
  [[nodiscard]] constexpr std::uint32_t trigger() const { return bit_field(words[0], 32, 12); }
  [[nodiscard]] constexpr std::uint32_t crossing() const { return bit_field(words[0], 20, 12); }
  [[nodiscard]] constexpr std::uint32_t length() const { return bit_field(words[1], 0, 24); }
  /// The version is 0 in CMSSW's simulation, whose blocks are not synchronised.
  [[nodiscard]] constexpr std::uint32_t version() const { return bit_field(words[2], 48, 4); }
  [[nodiscard]] constexpr bool selective_readout() const { return bit_field(words[3], 32, 1) != 0; }
  /// Zero suppression is on, and not just under test.
  [[nodiscard]] constexpr bool zero_suppression() const { return bit_field(words[3], 33, 2) == 1; }
  [[nodiscard]] constexpr bool has_monitors() const { return bit_field(words[3], 35, 1) != 0; }
  [[nodiscard]] constexpr std::uint32_t srp_status() const { return bit_field(words[3], 36, 4); }
  [[nodiscard]] constexpr std::uint32_t tcc_status(int card) const { return bit_field(words[3], 40 + 4 * card, 4); }
  [[nodiscard]] constexpr std::uint32_t channel_status(int channel) const {
    return bit_field(words[4 + (channel - 1) / 14], 4 * ((channel - 1) % 14), 4);
  }

  /// The trigger and crossing numbers that a TCC or SRP header must have in bits 43:32 and 27:16.
  [[nodiscard]] constexpr std::uint64_t block_stamp() const {
    return std::uint64_t{trigger()} << 32U | crossing() << 16U;
  }
  /// The trigger and crossing numbers that a tower header must have in those bits.
  [[nodiscard]] constexpr std::uint64_t tower_stamp() const {
    return std::uint64_t{(trigger() - 1) & 0xFFFU} << 32U | (crossing() == last_crossing ? 0 : crossing()) << 16U;
  }
  static constexpr std::uint64_t stamp_bits = 0xFFF0FFF0000;
};

struct TowerHeader {
  std::uint64_t word;

  static constexpr std::uint64_t marker = 0xC0000000C0000000;

  [[nodiscard]] constexpr int channel() const { return static_cast<int>(bit_field(word, 0, 7)); }
  [[nodiscard]] constexpr int samples() const { return static_cast<int>(bit_field(word, 8, 7)); }
  [[nodiscard]] constexpr int length() const { return static_cast<int>(bit_field(word, 48, 9)); }
};

/// The ids of an endcap DCC's trigger cards: outer and inner of the even sector, then of the odd one.
constexpr std::array<int, 4> endcap_tcc_ids(int dcc) {
  const int odd = 2 * endcap_dcc_number(dcc) - 1;
  const int even = odd == 1 ? 18 : odd - 1;
  const int outer = dcc > 45 ? 72 : 18;
  const int inner = dcc > 45 ? 90 : 0;
  return {even + outer, even + inner, odd + outer, odd + inner};
}

constexpr int barrel_tcc_id(int dcc) { return dcc + 27; }

/// The position of a channel's three selective readout bits, counted in bits from the end of the SRP's header.
constexpr int srp_flag_place(int channel, bool is_reversed) {
  const int flag = channel - 1;
  return 16 * (flag / 4) + 3 * (is_reversed ? 3 - flag % 4 : flag % 4);
}

}  // namespace fedreco::ecal
