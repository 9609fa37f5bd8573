#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fedreco::io {

/// Returns a line for each collection or column that differs between two files of one format. Provenance is not
/// compared. Two floats count as equal if they differ by at most `tolerance` times the largest of 1 and their
/// magnitudes. Integers must have equal bits, and so must floats if the tolerance is 0.
std::vector<std::string> compare_files(const std::filesystem::path& first, const std::filesystem::path& second,
                                       double tolerance);

}  // namespace fedreco::io
