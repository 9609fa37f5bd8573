#pragma once

#include "driver/run.hpp"

namespace fedreco {

// Both functions return the number of events, and warn of any fragment that the format cannot carry.

std::size_t export_frd(const std::filesystem::path& input, const io::Destination& output, const Warn& warn);

/// Writes the folder that pixeltrack-standalone reads: raw.bin and, where the conditions are known, its tables.
std::size_t export_pixeltrack(const std::filesystem::path& input,
                              const std::optional<std::filesystem::path>& conditions, const io::Destination& folder,
                              const Warn& warn);

}  // namespace fedreco
