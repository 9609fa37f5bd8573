#pragma once

// What the inputs' event lists show before a job starts: which events it takes, and whether its conditions fit them.

#include "campaign/table_rule.hpp"
#include "io/lineage.hpp"

namespace fedreco::campaign {

class Surveyor {
 public:
  /// Both must outlive it.
  Surveyor(const Task& task, const io::Conditions& conditions) : task_(task), conditions_(conditions), rule_(task) {}

  /// Throws BadInput, or InputError for an event that the conditions do not fit.
  InputSurvey survey(const std::filesystem::path& path, std::size_t most_events);

 private:
  const Task& task_;
  const io::Conditions& conditions_;
  TableRule rule_;
};

InputSurvey survey_of_bad_input(const std::filesystem::path& path, const std::string& error);

/// What the inputs were imported from, and what their imports have lost.
io::Lineage lineage_of(std::span<const InputSurvey> inputs);

/// The entries of the conditions that any of the inputs uses.
std::set<std::size_t> tables_used(std::span<const InputSurvey> inputs);

/// What the user is to be told of the built-in tables that they use.
std::vector<std::string> notices_of(std::span<const InputSurvey> inputs);

struct Survey {
  std::vector<Stretch> stretches;
  std::vector<std::string> notices;
};

/// All inputs, in one process.
Survey survey(const Task& task, const io::Conditions& conditions);

}  // namespace fedreco::campaign
