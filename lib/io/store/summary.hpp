#pragma once

#include <filesystem>

#include "io/store/conditions_file.hpp"
#include "io/text/json.hpp"

namespace fedreco::io {

/// What a raw, conditions or output file holds. docs/commands.md lists the keys.
Json summarise(const std::filesystem::path& path);

Json describe(const ConditionsEntry& entry);

}  // namespace fedreco::io
