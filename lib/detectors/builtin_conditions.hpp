#pragma once

#include <optional>

#include "detectors/job_config.hpp"
#include "io/store/conditions_file.hpp"

namespace fedreco {

/// Every table of the built-in detector, valid for all runs.
io::Conditions builtin_conditions();

/// The file's, if there is one, with built-in tables for those that the steps need and it lacks altogether.
io::Conditions load_conditions(const std::optional<std::filesystem::path>& path,
                               const std::vector<Step>& steps = all_steps());

}  // namespace fedreco
