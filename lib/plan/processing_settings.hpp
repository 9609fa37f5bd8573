#pragma once

// Everything that decides the results of a job, apart from its events.

#include <map>

#include "io/store/conditions.hpp"
#include "io/text/json.hpp"
#include "plan/event_selection.hpp"

namespace fedreco {

/// Raise this number whenever the same job gives other results than in the previous release.
inline constexpr std::int64_t current_results_version = 2;

/// The run, lumi section and time that select the tables of an event.
struct ConditionsPoint {
  io::RunLumi at;
  std::uint64_t time = 0;  ///< As in the event's header. It is 0 if it is unknown.

  auto operator<=>(const ConditionsPoint&) const = default;
};

/// One entry of the conditions, identified by its content.
struct TableRecord {
  std::string name;
  io::Validity validity;
  bool builtin = false;
  std::string content_id;

  /// Reads the JSON that io::describe gives. Throws a Json::exception or an InputError.
  static TableRecord of(const io::Json& described);
  [[nodiscard]] io::Json to_json() const;
  [[nodiscard]] bool covers(ConditionsPoint point) const { return validity.covers(point.at, point.time); }

  auto operator<=>(const TableRecord&) const = default;
};

/// Finds the entries that apply at some points. A year has thousands of entries, of which a file meets few, so it keeps
/// only those that lie between the points.
class NearbyTables {
 public:
  /// `tables` must outlive this.
  NearbyTables(std::span<const TableRecord> tables, std::span<const ConditionsPoint> points);

  /// The entries that cover one of those points, in their order.
  [[nodiscard]] std::vector<const TableRecord*> covering(ConditionsPoint point) const;
  /// The entry of each table that applies there, by table name.
  [[nodiscard]] std::map<std::string_view, const TableRecord*> at(ConditionsPoint point) const;

 private:
  std::vector<const TableRecord*> tables_;
};

struct ProcessingSettings {
  std::int64_t results_version = 0;  ///< It is 0 if only the lumi mask is known.
  std::string configuration;
  std::vector<TableRecord> tables;  ///< Where two entries of a table overlap, the later one applies.
  EventFilter::Text filter;

  /// Whether the configuration has a `select`.
  [[nodiscard]] bool selects_events() const;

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
