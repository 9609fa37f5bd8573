#pragma once

#include <map>

#include "io/store/lineage.hpp"
#include "plan/plan.hpp"
#include "plan/processing_settings.hpp"

namespace fedreco {

/// What an output was made from, as its root attributes and its checkpoint keep it. Nothing here depends on ranks,
/// threads or blocks.
struct JobRecord : ProcessingSettings {
  std::string version;
  std::string build;
  std::vector<InputRecord> inputs;
  std::string conditions;  ///< In JSON: the file, and the entries in use.
  /// JSON lists by attribute, of what the job chose by itself: `eras`, `stand_ins` and `left_out`.
  std::map<std::string, std::string> choices;
  io::Lineage lineage;

  static JobRecord of(const Job& job, const io::Conditions& all, std::span<const InputSurvey> surveys,
                      io::Lineage lineage);
  /// Both throw InputError, which names the file.
  static JobRecord of_attributes(const io::h5::Attributes& root, const std::filesystem::path& file);
  static JobRecord of_output(const std::filesystem::path& path);
  [[nodiscard]] io::h5::Attributes attributes() const;

  /// For results that more than one build has computed.
  void add_builds_of(const JobRecord& other);
  /// Adds another output's inputs and tables, as when the two are merged.
  void append(const JobRecord& other);
  /// Puts its entries of the conditions in the order that they have among those.
  void order_tables(const std::vector<TableRecord>& order);

  /// These give one phrase for each difference. Files count by their content, not by their names. An input that the
  /// earlier job skipped may be anything now.
  [[nodiscard]] std::vector<std::string> input_changes(const JobRecord& earlier) const;
  [[nodiscard]] std::vector<std::string> job_changes(const JobRecord& earlier) const;
};

}  // namespace fedreco
