#pragma once

#include <filesystem>
#include <optional>

#include "hcal/conditions.hpp"

namespace fedreco::io {

hcal::ElectronicsMap read_hcal_map(const std::filesystem::path& path);

enum class ChargeUnit : std::uint8_t { fc, adc };

struct HcalFileContent {
  std::size_t rows = 0;
  std::optional<ChargeUnit> unit;  ///< If a #U line gave it.
};

/// Appends a text file's rows to the table. Pedestals and widths without a #U line are in the `assumed` unit.
HcalFileContent read_hcal_constants(const std::filesystem::path& path, ChargeUnit assumed, hcal::Constants& table);

}  // namespace fedreco::io
