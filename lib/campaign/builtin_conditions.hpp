#pragma once

#include <optional>

#include "campaign/job.hpp"
#include "io/conditions_file.hpp"

namespace fedreco::campaign {

/// Every table of the built-in detector, valid for all runs.
io::Conditions builtin_conditions();

/// The file's, if there is one, with built-in tables for those that the steps need and it lacks altogether.
io::Conditions load_conditions(const std::optional<std::filesystem::path>& path,
                               const std::vector<Step>& steps = all_steps());

/// The entries that the steps use at that point. Throws InputError if one is missing.
std::vector<const io::ConditionsEntry*> entries_at(const std::vector<Step>& steps, const io::Conditions& conditions,
                                                   io::RunLumi at);

/// For a built-in table about to be used on events that `simulate` did not make. A map would make nonsense of them,
/// so it is refused with an InputError; a calibration gives a warning, which is returned.
std::optional<std::string> judge_builtin(const io::ConditionsEntry& entry, const std::filesystem::path& input);

/// A job that asks for all steps must go on working when a release adds one. So a step that the job does not name is
/// left out, not refused, if its built-in map would be refused on one of the inputs. Returns a warning for each.
std::vector<std::string> leave_out_unmapped_steps(Job& job, const std::optional<std::filesystem::path>& conditions,
                                                  std::span<const std::filesystem::path> inputs);

}  // namespace fedreco::campaign
