#pragma once

#include <string_view>
#include <vector>

#include "core/table.hpp"
#include "hcal/ids.hpp"

namespace fedreco::hcal {

/// Rows of VME crates are kept, though nothing reads them.
struct ElectronicsMap {
  static constexpr std::string_view table_name = "hcal/emap";
  std::vector<std::uint32_t> electronics_ids;
  std::vector<std::uint32_t> detids;  ///< 0 for a channel that is known to be unconnected.

  /// Run 3's cells of HB, HE and HF, dealt in order to its crates and boards.
  static ElectronicsMap from_rules();

  [[nodiscard]] Table to_table() const;
  static ElectronicsMap from_table(const Table& table);
};

/// The FED that reads a board of HB, HE or HF in Run 3.
int usual_fed(int crate, int slot);

}  // namespace fedreco::hcal
