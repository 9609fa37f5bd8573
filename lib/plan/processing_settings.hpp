#pragma once

// Everything that decides the results of a job, apart from its events.

#include <map>

#include "io/store/conditions_file.hpp"
#include "io/text/json.hpp"

namespace fedreco {

/// Raise this number whenever the same job gives other results than in the previous release.
inline constexpr std::int64_t current_results_version = 2;

/// The run, lumi section and time that select the tables of an event.
struct ConditionsPoint {
  io::RunLumi at;
  std::uint32_t seconds = 0;  ///< Seconds since 1970, or 0 if the time is unknown.

  auto operator<=>(const ConditionsPoint&) const = default;
};

/// One entry of the conditions, identified by its content.
struct TableRecord {
  std::string name;
  io::Validity validity;
  std::uint32_t first_time = 0;
  bool builtin = false;
  std::string content_id;

  /// Reads the JSON that io::describe gives. Throws a Json::exception or an InputError.
  static TableRecord of(const io::Json& described);
  [[nodiscard]] io::Json to_json() const;
  [[nodiscard]] bool covers(ConditionsPoint point) const {
    return validity.covers(point.at) && first_time <= point.seconds;
  }

  auto operator<=>(const TableRecord&) const = default;
};

struct ProcessingSettings {
  std::int64_t results_version = 0;  ///< It is 0 if only the lumi mask is known.
  std::string configuration;
  std::vector<TableRecord> tables;  ///< Where two entries of a table overlap, the later one applies.
  std::string lumi_mask;            ///< Golden JSON, or empty for no mask.

  /// The entry of each table that applies at that point, by table name.
  [[nodiscard]] std::map<std::string, const TableRecord*> tables_at(ConditionsPoint point) const;

  /// These functions return one phrase for each difference.
  [[nodiscard]] std::vector<std::string> configuration_changes(const ProcessingSettings& earlier) const;
  [[nodiscard]] std::vector<std::string> changes(const ProcessingSettings& earlier) const;
  /// Compares with the settings of an earlier release. It lists only the changes that the user made, and not the
  /// changes that came with the upgrade.
  [[nodiscard]] std::vector<std::string> changes_beside_upgrade(const ProcessingSettings& earlier) const;

  auto operator<=>(const ProcessingSettings&) const = default;
};

/// The warning for events that reached a work limit. It names the keys to raise, with their values in `configuration`.
std::string given_up_message(std::size_t events, const std::string& configuration);

/// Joins the first few phrases into one line.
std::string list_changes(const std::vector<std::string>& changes);

}  // namespace fedreco
