#pragma once

// Before a job starts, a survey reads the event headers of its inputs. It finds which events the job takes, and whether
// the conditions fit them.

#include <functional>

#include "io/store/lineage.hpp"
#include "plan/event_groups.hpp"
#include "plan/table_rule.hpp"

namespace fedreco {

class Surveyor {
 public:
  /// `job` and `conditions` must outlive the surveyor.
  Surveyor(const Job& job, const io::Conditions& conditions) : job_(job), conditions_(conditions), rule_(job) {}

  /// Throws BadInput if the file cannot be read, and InputError if the conditions do not fit an event.
  InputSurvey survey(const std::filesystem::path& path, std::size_t most_events);

  /// What some events have of a detector: whether there are any bytes, and which FEDs.
  struct Fragments {
    std::function<bool(daq::Detector, io::EventRange)> has_data;
    std::function<FedIds(daq::Detector, io::EventRange)> feds;
  };

  /// The part of a survey that needs no file. It finds the ranges of events and their tables, and throws InputError if
  /// the conditions do not fit an event.
  InputSurvey fit_conditions(std::span<const EventGroup> groups, const Fragments& fragments,
                             const std::string& input_name);

 private:
  const Job& job_;
  const io::Conditions& conditions_;
  TableRule rule_;
};

InputSurvey survey_of_bad_input(const std::filesystem::path& path, const std::string& error);

/// The files that the inputs were imported from, and the files that those imports could not deliver.
io::Lineage lineage_of(std::span<const InputSurvey> inputs);

/// The entries of the conditions that any of the inputs uses.
std::set<std::size_t> tables_used(std::span<const InputSurvey> inputs);

/// The warnings about built-in tables that the inputs use.
std::vector<std::string> notices_of(std::span<const InputSurvey> inputs);

/// The events to process, in input order. Inputs that are skipped are left out.
std::vector<InputRange> event_ranges(std::span<const InputSurvey> inputs);

}  // namespace fedreco
