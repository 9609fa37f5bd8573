#pragma once

#include <string_view>
#include <vector>

#include "core/table.hpp"
#include "ecal/numbering.hpp"

namespace fedreco::ecal {

/// The readout address of each endcap crystal. The barrel needs no map, because its addresses follow from rules.
struct EndcapMap {
  static constexpr std::string_view table_name = "ecal/endcap_map";
  std::vector<std::uint32_t> electronics;  ///< ElectronicsId::packed, by hashed index.

  /// A stand-in with nine sectors of equal angle, and one tower per 5 x 5 crystals. It has the layout of the real map,
  /// but different addresses.
  static EndcapMap from_rules();

  [[nodiscard]] ElectronicsId electronics_of(int dense_index) const;
  [[nodiscard]] int laser_region_of(int dense_index) const;

  /// Throws InputError unless each crystal has an address of its own, in a DCC of its own endcap.
  void check() const;
  [[nodiscard]] Table to_table() const;
  static EndcapMap from_table(const Table& table);
};

/// Every crystal's raw id, by dense index.
const std::vector<std::uint32_t>& raw_ids();

}  // namespace fedreco::ecal
