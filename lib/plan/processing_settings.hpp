#pragma once

// All that decides a job's results, apart from its events.

#include <map>

#include "io/store/conditions_file.hpp"
#include "io/text/json.hpp"

namespace fedreco {

/// Rises whenever the same job would give other results than in the release before.
inline constexpr std::int64_t current_results_version = 2;

/// What picks an event's tables.
struct ConditionsPoint {
  io::RunLumi at;
  std::uint32_t seconds = 0;  ///< Since 1970. 0 if unknown.

  auto operator<=>(const ConditionsPoint&) const = default;
};

/// One entry of the conditions, known by its content.
struct TableRecord {
  std::string name;
  io::Validity validity;
  std::uint32_t first_time = 0;
  bool builtin = false;
  std::string content_id;

  /// From io::describe. Throws a Json::exception or an InputError.
  static TableRecord of(const io::Json& described);
  [[nodiscard]] io::Json to_json() const;
  [[nodiscard]] bool covers(ConditionsPoint point) const {
    return validity.covers(point.at) && first_time <= point.seconds;
  }

  auto operator<=>(const TableRecord&) const = default;
};

struct ProcessingSettings {
  std::int64_t results_version = 0;  ///< 0 if only the mask is known.
  std::string configuration;
  std::vector<TableRecord> tables;  ///< Where two entries of a table overlap, the later holds.
  std::string lumi_mask;            ///< In JSON, or empty.

  /// By name.
  [[nodiscard]] std::map<std::string, const TableRecord*> tables_at(ConditionsPoint point) const;

  /// These give one phrase for each difference.
  [[nodiscard]] std::vector<std::string> configuration_changes(const ProcessingSettings& earlier) const;
  [[nodiscard]] std::vector<std::string> changes(const ProcessingSettings& earlier) const;
  /// Against the recipe of an earlier release: the differences that the user made, and not those of the upgrade.
  [[nodiscard]] std::vector<std::string> changes_beside_upgrade(const ProcessingSettings& earlier) const;

  auto operator<=>(const ProcessingSettings&) const = default;
};

/// Says that so many events were given up, and which keys of that configuration to raise.
std::string given_up_message(std::size_t events, const std::string& configuration);

/// The first few, in one line.
std::string list_changes(const std::vector<std::string>& changes);

}  // namespace fedreco
