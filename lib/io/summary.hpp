#pragma once

#include <filesystem>

#include "io/conditions_file.hpp"
#include "io/json.hpp"

namespace fedreco::io {

/// What a raw, conditions or output file holds. docs/commands.md lists the keys.
Json summarise(const std::filesystem::path& path);

Json describe(const ConditionsEntry& entry);

}  // namespace fedreco::io
