#pragma once

#include <cstdint>

namespace fedreco::hcal {

enum class Subdetector : std::uint8_t {
  none = 0,
  barrel = 1,
  endcap = 2,
  outer = 3,
  forward = 4,
  tower = 5,
  auxiliary = 7
};

constexpr Subdetector subdetector_of(std::uint32_t detid) {
  return detid >> 28U == 4 ? static_cast<Subdetector>(detid >> 25U & 7U) : Subdetector::none;
}

constexpr bool gives_hits(std::uint32_t detid) {
  const Subdetector part = subdetector_of(detid);
  return part >= Subdetector::barrel && part <= Subdetector::forward;
}

/// A cell of HB, HE, HO or HF.
struct CellId {
  Subdetector subdetector;
  int ieta;
  int iphi;
  int depth;

  [[nodiscard]] constexpr int ring() const { return ieta < 0 ? -ieta : ieta; }
  /// The tube of an anode in HF. Depths 3 and 4 are the second anodes of the tubes at depths 1 and 2.
  [[nodiscard]] constexpr CellId tube() const { return {subdetector, ieta, iphi, (depth - 1) % 2 + 1}; }
  [[nodiscard]] constexpr std::uint32_t raw() const {
    return static_cast<std::uint32_t>(0x41000000 | static_cast<int>(subdetector) << 25 | depth << 20 |
                                      (ieta > 0 ? 1 << 19 : 0) | ring() << 10 | iphi);
  }
  static constexpr CellId of_raw(std::uint32_t raw) {
    const auto bits = static_cast<int>(raw & 0xFFFFFFU);
    return {subdetector_of(raw), (bits >> 10 & 0x1FF) * ((bits >> 19 & 1) != 0 ? 1 : -1), bits & 0x3FF, bits >> 20};
  }
};

/// Where a channel is read out in a uTCA crate. A trigger channel has its link and tower as fibre and channel.
struct Address {
  int crate;
  int slot;
  int fibre;
  int channel;
  bool is_trigger = false;

  static constexpr std::uint32_t utca_bit = 1U << 26U;
  static constexpr std::uint32_t trigger_bit = 1U << 25U;

  /// CMSSW's electronics id.
  [[nodiscard]] constexpr std::uint32_t raw() const {
    return utca_bit | (is_trigger ? trigger_bit : 0) |
           static_cast<std::uint32_t>(crate << 13 | slot << 9 | fibre << 4 | channel);
  }
  static constexpr Address of_raw(std::uint32_t raw) {
    const auto bits = static_cast<int>(raw & 0x7FFFFU);
    return {bits >> 13, bits >> 9 & 15, bits >> 4 & 31, bits & 15, (raw & trigger_bit) != 0};
  }

  /// Whether the address fits in the fields of a channel header.
  [[nodiscard]] constexpr bool is_valid() const { return is_trigger ? fibre < 16 : channel < 8; }
  /// The index of the channel within its board. It is less than board_places.
  [[nodiscard]] constexpr int place() const { return is_trigger ? 256 + 16 * fibre + channel : 8 * fibre + channel; }
  static constexpr int board_places = 512;

  static constexpr int crates = 256;
  static constexpr int slots = 16;
  /// The index of a board in a table of all crates and slots.
  static constexpr std::uint32_t board_index(std::uint32_t crate, std::uint32_t slot) { return crate * slots + slot; }
};

/// Where a channel is read out in a VME crate. A trigger channel has its site as the fibre.
struct VmeAddress {
  int dcc;  ///< The FED id minus 700.
  int spigot;
  int fibre;  ///< From 1.
  int channel;
  bool is_trigger = false;

  /// CMSSW's electronics id, without the crate and the slot, which follow from the rest.
  [[nodiscard]] constexpr std::uint32_t raw() const {
    return (is_trigger ? Address::trigger_bit : 0) |
           static_cast<std::uint32_t>(dcc << 9 | spigot << 5 | (is_trigger ? fibre : fibre - 1) << 2 | channel);
  }
  static constexpr VmeAddress of_raw(std::uint32_t raw) {
    const auto bits = static_cast<int>(raw & 0x3FFFU);
    const bool is_trigger = (raw & Address::trigger_bit) != 0;
    return {bits >> 9, bits >> 5 & 15, (bits >> 2 & 7) + (is_trigger ? 0 : 1), bits & 3, is_trigger};
  }

  /// A spigot has this many precision channels, and as many trigger channels. Each kind is numbered from 0.
  static constexpr int spigot_channels = 24;
  static constexpr int per_fibre(bool is_trigger) { return is_trigger ? 4 : 3; }
  [[nodiscard]] constexpr int number() const { return per_fibre(is_trigger) * (fibre - 1) + channel; }
  static constexpr VmeAddress of_number(int dcc, int spigot, int number, bool is_trigger = false) {
    return {dcc, spigot, number / per_fibre(is_trigger) + 1, number % per_fibre(is_trigger), is_trigger};
  }

  /// A spigot counts as a board, and its channels are numbered like those of a uTCA board.
  [[nodiscard]] constexpr int place() const { return Address{0, 0, fibre, channel, is_trigger}.place(); }
  static constexpr std::uint32_t dccs = 32;
  /// The spigots follow the uTCA boards in the table of boards.
  static constexpr std::uint32_t board_index(std::uint32_t dcc, std::uint32_t spigot) {
    return Address::board_index(Address::crates + dcc, spigot);
  }
};

constexpr bool is_vme_id(std::uint32_t electronics_id) { return (electronics_id & Address::utca_bit) == 0; }

}  // namespace fedreco::hcal
