#pragma once

#include <string_view>
#include <vector>

#include "core/table.hpp"

namespace fedreco::calo {

/// The tower of each endcap crystal, in the order of the hashed indices.
struct TowerMap {
  static constexpr std::string_view table_name = "ecal/tower_map";
  std::vector<std::int8_t> ieta;
  std::vector<std::int8_t> iphi;

  /// Gives each crystal to the tower in its nominal direction.
  static TowerMap by_direction();
  /// Throws InputError if there is no such tower, or if it is far from the crystal.
  static void check(std::uint32_t raw_id, int tower_ieta, int tower_iphi);

  [[nodiscard]] Table to_table() const;
  static TowerMap from_table(const Table& table);
};

}  // namespace fedreco::calo
