#pragma once

#include <string_view>
#include <vector>

#include "core/table.hpp"
#include "hcal/ids.hpp"

namespace fedreco::hcal {

/// The detector id of each electronics id.
struct ElectronicsMap {
  static constexpr std::string_view table_name = "hcal/emap";
  std::vector<std::uint32_t> electronics_ids;
  std::vector<std::uint32_t> detids;  ///< 0 for a channel that is known to be unconnected.

  /// The built-in map. It assigns the Run 3 cells of HB, HE and HF, in order, to the Run 3 crates and boards.
  static ElectronicsMap from_rules();
  /// The same for Run 1, with HO and the trigger towers, and with the FEDs of the VME crates.
  static ElectronicsMap from_run1_rules();

  [[nodiscard]] Table to_table() const;
  static ElectronicsMap from_table(const Table& table);
};

/// The FED that reads a board of HB, HE or HF in Run 3.
int usual_fed(int crate, int slot);

}  // namespace fedreco::hcal
