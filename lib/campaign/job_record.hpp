#pragma once

#include <map>

#include "campaign/plan.hpp"
#include "campaign/timers.hpp"

namespace fedreco::campaign {

/// Rises whenever the same job would give other results than in the release before.
inline constexpr std::int64_t current_results_version = 2;

/// What an output was made from, as its root attributes and its checkpoint keep it. Nothing here depends on ranks,
/// threads, blocks or the time, so that equal jobs give equal records.
struct JobRecord {
  struct Table {
    std::string name;
    std::string runs;
    std::string content_id;

    bool operator==(const Table&) const = default;
  };

  std::string version;
  std::string build;
  std::string configuration;
  std::vector<InputRecord> inputs;
  std::string conditions;  ///< In JSON: the file, and the entries in use.
  std::vector<Table> tables;
  std::string lumi_mask;  ///< In JSON, or empty.
  /// JSON lists by attribute, of what the job chose by itself: `eras`, `stand_ins` and `left_out`.
  std::map<std::string, std::string> choices;
  std::int64_t results_version = 0;

  static JobRecord of(const Task& task, const io::Conditions& all, std::span<const InputSurvey> surveys);
  /// Both throw InputError, which names the file.
  static JobRecord of_attributes(const io::h5::Attributes& root, const std::filesystem::path& file);
  static JobRecord of_output(const std::filesystem::path& path);
  [[nodiscard]] io::h5::Attributes attributes() const;

  /// For results that more than one build has computed.
  void add_builds_of(const JobRecord& other);
  /// Adds another output's inputs and tables, as when the two are merged.
  void append(const JobRecord& other);

  /// These give one phrase for each difference. Files count by their content, not by their names.
  [[nodiscard]] std::vector<std::string> configuration_changes(const JobRecord& earlier) const;
  /// An input that the earlier job skipped may be anything now.
  [[nodiscard]] std::vector<std::string> changes(const JobRecord& earlier) const;
};

/// The root attribute `timing`: what the events that one command computed have cost, by step.
struct StepTimes {
  std::size_t events = 0;
  Timers seconds;

  /// None if the file has none.
  static StepTimes of_attributes(const io::h5::Attributes& root);
  [[nodiscard]] io::h5::Attributes with(io::h5::Attributes root) const;
  void add(const StepTimes& more);
  static auto fields(auto& self) { return std::tie(self.events, self.seconds); }
};

/// The first few, in one line.
std::string list_changes(const std::vector<std::string>& changes);

}  // namespace fedreco::campaign
