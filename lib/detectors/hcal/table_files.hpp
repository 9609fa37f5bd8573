#pragma once

#include <filesystem>
#include <optional>

#include "hcal/conditions.hpp"
#include "io/text/text_rows.hpp"

namespace fedreco::io {

struct HcalMapFile {
  hcal::ElectronicsMap map;
  std::vector<std::string> odd_rows;  ///< A message for each bad row that was tolerated because it gives no hit.
};

HcalMapFile read_hcal_map(const std::filesystem::path& path);

enum class ChargeUnit : std::uint8_t { fc, adc };

/// Appends a text file's rows to the table. `stated` is the unit of pedestals and widths that have no #U line.
/// Returns true if there was neither, so that the unit had to be inferred from the values.
bool read_hcal_constants(const std::filesystem::path& path, std::optional<ChargeUnit> stated, hcal::Constants& table);

/// `name` and `ieta` are the numbers of the fields with the subdetector and with ieta. iphi and the depth follow ieta.
std::uint32_t hcal_detid_in(const TextRow& row, std::size_t name, std::size_t ieta, bool has_depth = true);

}  // namespace fedreco::io
