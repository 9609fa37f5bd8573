#include "ledger/compatibility.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fedreco {
namespace {

struct Entry {
  const TableRecord* table;
  const OutputStatus* user;
  std::set<std::size_t> overrides{};  ///< The other entries that cover an event for which this entry was used.
};

std::string conflict(const OutputStatus& one, const OutputStatus& other, const std::string& cause) {
  return fmt::format("{} cannot be merged with {}: {}", one.path.string(), other.path.string(), cause);
}

std::string other_table(const OutputStatus& one, const Entry& entry) {
  return conflict(
      one, *entry.user,
      fmt::format("they were made with different {} tables that hold for the same runs", entry.table->name));
}

}  // namespace

Compatibility check_compatibility(std::span<const OutputStatus> outputs) {
  std::vector<Entry> entries;
  std::vector<TableRecord> tables;
  std::map<TableRecord, std::size_t> numbers;
  const OutputStatus* first = nullptr;
  for (const OutputStatus& output : outputs) {
    if (!output.settings) continue;
    if (first == nullptr) first = &output;
    const std::vector<std::string> changes = output.settings->configuration_changes(*first->settings);
    if (!changes.empty()) return {conflict(output, *first, list_changes(changes)), {}};
    for (const TableRecord& table : output.settings->tables) {
      if (!numbers.emplace(table, entries.size()).second) continue;
      entries.push_back({&table, &output});
      tables.push_back(table);
    }
  }

  for (const OutputStatus& output : outputs) {
    if (!output.settings) continue;
    const NearbyTables own(output.settings->tables, output.conditions_points);
    const NearbyTables all(tables, output.conditions_points);
    for (const ConditionsPoint point : output.conditions_points) {
      const auto used = own.at(point);
      for (const TableRecord* table : all.covering(point)) {
        const std::size_t i = table - tables.data();
        const auto twin = used.find(table->name);
        if (twin == used.end()) return {other_table(output, entries[i]), {}};
        if (twin->second->content_id != table->content_id) entries[numbers.at(*twin->second)].overrides.insert(i);
      }
    }
  }

  // In a conditions file an entry overrides the entries before it. Look for an order that gives every override above.
  Compatibility compatibility;
  std::vector<bool> is_placed(entries.size());
  const auto placed = [&](std::size_t i) -> bool { return is_placed[i]; };
  for (std::size_t next = 0; compatibility.tables.size() < entries.size();) {
    while (is_placed[next]) ++next;
    // Follow the entries that must come earlier. A cycle means that there is no such order.
    std::size_t i = next;
    for (std::set<std::size_t> met{i}; !std::ranges::all_of(entries[i].overrides, placed);) {
      const std::size_t earlier = *std::ranges::find_if_not(entries[i].overrides, placed);
      if (!met.insert(earlier).second) return {other_table(*entries[i].user, entries[earlier]), {}};
      i = earlier;
    }
    is_placed[i] = true;
    compatibility.tables.push_back(*entries[i].table);
  }
  return compatibility;
}

}  // namespace fedreco
