#pragma once

#include "driver/run.hpp"

namespace fedreco {

struct ExportJob {
  std::filesystem::path input;
  io::Destination output;
  std::optional<std::filesystem::path> conditions;
  std::optional<io::EventPick> pick;
};

struct ExportSummary {
  std::size_t events = 0;
  std::vector<std::string> not_found;  ///< The picked events that the input lacks.
};

// Both functions warn of any fragment that the format cannot carry.

ExportSummary export_frd(const ExportJob& job, const Warn& warn);
/// Writes the folder that pixeltrack-standalone reads: raw.bin and, where the conditions are known, its tables.
ExportSummary export_pixeltrack(const ExportJob& job, const Warn& warn);

}  // namespace fedreco
