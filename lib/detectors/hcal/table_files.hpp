#pragma once

#include <filesystem>
#include <optional>

#include "hcal/conditions.hpp"
#include "io/text/text_rows.hpp"

namespace fedreco::io {

struct HcalMapFile {
  hcal::ElectronicsMap map;
  std::vector<std::string> odd_rows;  ///< What is wrong with rows of channels that give no hit.
};

HcalMapFile read_hcal_map(const std::filesystem::path& path);

enum class ChargeUnit : std::uint8_t { fc, adc };

/// Appends a text file's rows to the table. `stated` is the unit of pedestals and widths that have no #U line.
/// Returns whether, with neither, the file's values had to tell the unit.
bool read_hcal_constants(const std::filesystem::path& path, std::optional<ChargeUnit> stated, hcal::Constants& table);

/// `name` and `ieta` are places in the row. iphi and the depth follow ieta.
std::uint32_t hcal_detid_in(const TextRow& row, std::size_t name, std::size_t ieta, bool has_depth = true);

}  // namespace fedreco::io
