#pragma once

#include <string_view>
#include <vector>

#include "core/table.hpp"
#include "ecal/numbering.hpp"

namespace fedreco::ecal {

/// How the endcaps are read out. The barrel follows from rules.
struct EndcapMap {
  static constexpr std::string_view table_name = "ecal/endcap_map";
  std::vector<std::uint32_t> electronics;  ///< Packed, by hashed index.

  /// Nine sectors of equal angle with a tower for each 5 x 5 crystals: the real one's layout, with other numbers.
  static EndcapMap from_rules();

  [[nodiscard]] ElectronicsId electronics_of(int dense_index) const;
  [[nodiscard]] int laser_region_of(int dense_index) const;

  /// Throws InputError unless each crystal has an address of its own, in a DCC of its side.
  void check() const;
  [[nodiscard]] Table to_table() const;
  static EndcapMap from_table(const Table& table);
};

/// Every crystal's raw id, by dense index.
const std::vector<std::uint32_t>& raw_ids();

}  // namespace fedreco::ecal
