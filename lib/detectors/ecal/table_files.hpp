#pragma once

#include <filesystem>

#include "ecal/conditions.hpp"

namespace fedreco::io {

/// The columns of EEMap.txt, for every crystal.
ecal::EndcapMap read_ecal_map(const std::filesystem::path& path);

/// A text or XML file's values, in a table that is blank elsewhere. The form is told from the content. A file of laser
/// sequences gives a table for each, in the order of time.
std::vector<ecal::Constants> read_ecal_constants(const std::filesystem::path& path, ecal::Constant constant);

}  // namespace fedreco::io
