#pragma once

// Some settings changed between the eras of CMS; detectors/NAME/era_choices.cpp chooses them. A value that the user
// gave always wins. Events of no era get the settings of the simulation.

#include "detectors/job_config.hpp"
#include "detectors/tables.hpp"

namespace fedreco {

/// Returns the user's table, or nothing if the era should choose. A built-in entry whose values were edited in the
/// file, with h5py for example, counts as the user's.
template <class Content>
std::optional<Content> given_by_user(const Tables& tables) {
  const auto content = tables.get<Content>();
  return tables[Content::table_name].builtin && content == Content{} ? std::nullopt : std::optional(content);
}

/// Returns the era and the choices for the job's steps, as a JSON object.
std::string describe_choices(const JobConfig& config, const Tables& tables);

}  // namespace fedreco
