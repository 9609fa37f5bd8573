#pragma once

#include <filesystem>

#include "io/store/conditions.hpp"
#include "io/text/json.hpp"

namespace fedreco::io {

/// What a raw, conditions or output file holds. docs/commands.md lists the keys.
Json summarise(const std::filesystem::path& path);

/// The keys first_time and last_time are left out if the range has no limit.
void put_times(Json& object, TimeRange times);
TimeRange times_in(const Json& object);

Json describe(const ConditionsEntry& entry);

}  // namespace fedreco::io
