#pragma once

#include <map>

#include "io/store/lineage.hpp"
#include "plan/plan.hpp"
#include "plan/processing_settings.hpp"

namespace fedreco {

/// The provenance of an output, as stored in its root attributes and in its checkpoint. Nothing here depends on ranks,
/// threads or blocks.
struct JobRecord : ProcessingSettings {
  std::string version;
  std::string build;
  std::vector<InputRecord> inputs;
  std::string conditions;  ///< JSON with the path of the conditions file and the entries in use.
  /// What the job chose by itself: a JSON list for each of the attributes `eras`, `stand_ins` and `left_out`.
  std::map<std::string, std::string> choices;
  io::Lineage lineage;

  static JobRecord of(const Job& job, const io::Conditions& all, std::span<const InputSurvey> surveys,
                      io::Lineage lineage);
  /// Both throw InputError, which names the file.
  static JobRecord of_attributes(const io::h5::Attributes& root, const std::filesystem::path& file);
  static JobRecord of_output(const std::filesystem::path& path);
  [[nodiscard]] io::h5::Attributes attributes() const;

  /// Adds the other record's builds to `build`, for results that several builds have computed.
  void add_builds_of(const JobRecord& other);
  /// Adds another output's inputs and tables, as when the two are merged.
  void append(const JobRecord& other);
  /// Sorts the record's entries of the conditions as they are sorted in `order`.
  void order_tables(const std::vector<TableRecord>& order);

  /// Both return one phrase for each difference. Files are compared by content, not by name. An input that the earlier
  /// job skipped is not compared.
  [[nodiscard]] std::vector<std::string> input_changes(const JobRecord& earlier) const;
  [[nodiscard]] std::vector<std::string> job_changes(const JobRecord& earlier) const;
};

}  // namespace fedreco
