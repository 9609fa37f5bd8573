#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fedreco::io {

/// What differs between two files of one format, a line for each collection or column; nothing if they are the same.
/// Provenance is not compared. Floats are the same within `tolerance` times the larger magnitude, or times 1 if that is
/// less; with no tolerance, and for integers always, the bits must be equal.
std::vector<std::string> compare_files(const std::filesystem::path& first, const std::filesystem::path& second,
                                       double tolerance);

}  // namespace fedreco::io
