#pragma once

#include <optional>

#include "detectors/job_config.hpp"
#include "io/store/conditions.hpp"

namespace fedreco {

/// It is valid for all events.
io::ConditionsEntry builtin_entry(const TableSpec& table);

/// Reads the file, if one is given. Each table that the steps need and that has no entry there gets its built-in entry,
/// valid for all runs.
io::Conditions load_conditions(const std::optional<std::filesystem::path>& path,
                               const std::vector<Step>& steps = all_steps());

}  // namespace fedreco
