#pragma once

#include <optional>

#include "io/conditions_file.hpp"

namespace fedreco::campaign {

/// Every table of the built-in detector, valid for all runs.
io::Conditions builtin_conditions();

/// The file's, with built-in tables for any that it lacks altogether; with no file, the built-in ones.
io::Conditions load_conditions(const std::optional<std::filesystem::path>& path);

/// For a built-in table about to be used on events that `simulate` did not make. A map would make nonsense of them,
/// so it is refused with an InputError; a calibration gives a warning, which is returned.
std::optional<std::string> judge_builtin(const io::ConditionsEntry& entry, const std::filesystem::path& input);

}  // namespace fedreco::campaign
