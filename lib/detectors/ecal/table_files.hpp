#pragma once

#include <filesystem>

#include "ecal/conditions.hpp"

namespace fedreco::io {

/// Reads a table with the columns of EEMap.txt. It must have a row for every endcap crystal.
ecal::EndcapMap read_ecal_map(const std::filesystem::path& path);

/// Reads text or XML, whichever the file holds. Crystals that the file does not give stay blank. A file of laser
/// sequences gives one table per sequence, in the order of time.
std::vector<ecal::Constants> read_ecal_constants(const std::filesystem::path& path, ecal::Constant constant);

}  // namespace fedreco::io
