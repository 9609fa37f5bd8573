#pragma once

#include <filesystem>

#include "ecal/conditions.hpp"

namespace fedreco::io {

/// The columns of EEMap.txt, for every crystal.
ecal::EndcapMap read_ecal_map(const std::filesystem::path& path);

struct EcalFileContent {
  int crystals = 0;  ///< That it gave values for.
  bool has_times = false;
};

/// Puts a text or XML file's values in place of those in the table. The form is told from the content.
EcalFileContent read_ecal_constants(const std::filesystem::path& path, ecal::Constants& table);

}  // namespace fedreco::io
