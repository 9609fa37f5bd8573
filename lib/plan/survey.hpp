#pragma once

// What the inputs' event lists show before a job starts: which events it takes, and whether its conditions fit them.

#include "io/store/lineage.hpp"
#include "plan/table_rule.hpp"

namespace fedreco {

class Surveyor {
 public:
  /// Both must outlive it.
  Surveyor(const Job& job, const io::Conditions& conditions) : job_(job), conditions_(conditions), rule_(job) {}

  /// Throws BadInput, or InputError for an event that the conditions do not fit.
  InputSurvey survey(const std::filesystem::path& path, std::size_t most_events);

 private:
  const Job& job_;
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

/// The events to process, in input order. Inputs that are skipped are left out.
std::vector<InputRange> event_ranges(std::span<const InputSurvey> inputs);

struct Survey {
  std::vector<InputRange> ranges;
  std::vector<std::string> notices;
};

/// All inputs, in one process.
Survey survey(const Job& job, const io::Conditions& conditions);

}  // namespace fedreco
