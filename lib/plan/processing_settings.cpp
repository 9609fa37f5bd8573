#include "plan/processing_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "detectors/catalogue.hpp"
#include "io/store/summary.hpp"

namespace fedreco {
namespace {

using Keys = std::map<std::string_view, std::string_view>;
using Phrases = std::vector<std::string>;

constexpr std::string_view not_set = "not set";

Keys keys_of(const std::string& configuration) {
  Keys keys;
  for (const std::string_view line : split(configuration, "\n")) {
    const std::size_t equals = line.find(" = ");
    if (equals != std::string_view::npos) keys[line.substr(0, equals)] = line.substr(equals + 3);
  }
  return keys;
}

Phrases key_changes(Keys now, Keys before) {
  Phrases found;
  for (const auto& [key, value] : before) now.try_emplace(key, not_set);
  for (const auto& [key, value] : now) {
    const std::string_view was = before.try_emplace(key, not_set).first->second;
    if (was != value) found.push_back(fmt::format("the configuration had {} = {}, and now {}", key, was, value));
  }
  return found;
}

std::map<std::string, std::vector<TableRecord>> by_name(const std::vector<TableRecord>& tables) {
  std::map<std::string, std::vector<TableRecord>> entries;
  for (const TableRecord& table : tables) entries[table.name].push_back(table);
  return entries;
}

/// Those of the steps or collections in a TOML list that results version 1 had.
std::vector<std::string_view> names_of_version_1(std::string_view list) {
  std::vector<std::string_view> names = split(list, "[\", ]");
  std::erase(names, "");
  for (const DetectorEntry& entry : catalogue()) {
    if (entry.is_in_results_version_1) continue;
    for (const Step& step : entry.steps) std::erase(names, step.name);
    for (const CollectionSpec& collection : entry.collections) std::erase(names, collection.name);
  }
  return names;
}

std::string another(const std::string& table) { return "the conditions have a different " + table + " table"; }

}  // namespace

TableRecord TableRecord::of(const io::Json& described) {
  io::Validity validity = io::Validity::parse(described.at("runs").get<std::string>());
  validity.times = io::times_in(described);
  return {described.at("table"), validity, described.value("builtin", false), described.at("content_id")};
}

io::Json TableRecord::to_json() const {
  io::Json json{{"table", name}, {"runs", validity.text()}, {"builtin", builtin}, {"content_id", content_id}};
  io::put_times(json, validity.times);
  return json;
}

NearbyTables::NearbyTables(std::span<const TableRecord> tables, std::span<const ConditionsPoint> points) {
  if (points.empty()) return;
  const auto [first, last] = std::ranges::minmax(points, {}, &ConditionsPoint::at);
  const auto [earliest, latest] = std::ranges::minmax(points, {}, &ConditionsPoint::time);
  const io::Validity between{first.at, last.at, {earliest.time, latest.time}};
  for (const TableRecord& table : tables) {
    if (table.validity.overlap(between)) tables_.push_back(&table);
  }
}

std::vector<const TableRecord*> NearbyTables::covering(ConditionsPoint point) const {
  std::vector<const TableRecord*> found;
  std::ranges::copy_if(tables_, std::back_inserter(found),
                       [&](const TableRecord* table) { return table->covers(point); });
  return found;
}

std::map<std::string_view, const TableRecord*> NearbyTables::at(ConditionsPoint point) const {
  std::map<std::string_view, const TableRecord*> holding;
  for (const TableRecord* table : covering(point)) holding[table->name] = table;
  return holding;
}

bool ProcessingSettings::selects_events() const {
  return keys_of(configuration).try_emplace("select", "[]").first->second != "[]";
}

Phrases ProcessingSettings::configuration_changes(const ProcessingSettings& earlier) const {
  Phrases found;
  if (configuration != earlier.configuration)
    found = key_changes(keys_of(configuration), keys_of(earlier.configuration));
  if (results_version != earlier.results_version) {
    found.insert(found.begin(),
                 fmt::format("the results_version was {}, and is now {}", earlier.results_version, results_version));
  }
  return found;
}

Phrases ProcessingSettings::changes(const ProcessingSettings& earlier) const {
  Phrases found = configuration_changes(earlier);
  add_new(found, filter.changes(earlier.filter));
  auto now = by_name(tables);
  auto before = by_name(earlier.tables);
  for (const auto& [name, entries] : before) now.try_emplace(name);
  for (const auto& [name, entries] : now) {
    if (entries != before[name]) found.push_back(another(name));
  }
  return found;
}

Phrases ProcessingSettings::changes_beside_upgrade(const ProcessingSettings& earlier) const {
  Keys now = keys_of(configuration);
  Keys before = keys_of(earlier.configuration);
  for (const DetectorEntry& detector : catalogue()) {
    for (const auto& [key, value] : detector.earlier_defaults) {
      if (before.contains(key) && before.at(key) == value) before.erase(key);
    }
  }
  // A skim must not replace whole results unasked.
  for (const std::string_view key : {"cut", "select"}) before.try_emplace(key, "[]");
  // The same command now runs more steps.
  for (const std::string_view key : {"steps", "keep"}) {
    if (before.contains(key) && names_of_version_1(now[key]) == names_of_version_1(before[key])) before.erase(key);
  }
  std::erase_if(now, [&](const auto& key) { return !before.contains(key.first); });
  Phrases found = key_changes(now, before);
  add_new(found, filter.changes(earlier.filter));
  for (const TableRecord& table : earlier.tables) {
    const auto has_its_values = [&](const TableRecord& own) {
      return own.name == table.name && own.content_id == table.content_id;
    };
    if (!table.builtin && std::ranges::none_of(tables, has_its_values)) add_new(found, {another(table.name)});
  }
  return found;
}

std::string given_up_message(std::size_t events, const std::string& configuration) {
  Keys keys = keys_of(configuration);
  Phrases steps;
  Phrases limits;
  for (const Step& step : all_steps()) {
    if (!step.work_limits.empty()) steps.push_back(step.name);
    for (const std::string& key : step.work_limits) add_new(limits, {fmt::format("{} (now {})", key, keys[key])});
  }
  return fmt::format(
      "{} events were given up at a work limit, and lack their {}. Raise {} in the job file, and run again with "
      "--force",
      events, fmt::join(steps, " or "), fmt::join(limits, " or "));
}

std::string list_changes(const Phrases& changes) {
  const std::size_t shown = std::min<std::size_t>(changes.size(), 5);
  const std::string rest = shown == changes.size() ? "" : fmt::format("; and {} more", changes.size() - shown);
  return fmt::format("{}{}", fmt::join(std::span(changes).first(shown), "; "), rest);
}

}  // namespace fedreco
