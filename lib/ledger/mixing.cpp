#include "ledger/mixing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fedreco {
namespace {

struct Entry {
  const TableRecord* table;
  const OutputAccount* user;
  std::set<std::size_t> overrides{};  ///< The entries that also cover an event for which this one was used.
};

std::string conflict(const OutputAccount& one, const OutputAccount& other, const std::string& cause) {
  return fmt::format("{} cannot follow {}: {}", one.path.string(), other.path.string(), cause);
}

std::string other_table(const OutputAccount& one, const Entry& entry) {
  return conflict(
      one, *entry.user,
      fmt::format("they were made with different {} tables that hold for the same runs", entry.table->name));
}

}  // namespace

Mixing find_mixing(std::span<const OutputAccount> outputs) {
  std::vector<Entry> entries;
  std::map<TableRecord, std::size_t> numbers;
  const OutputAccount* first = nullptr;
  for (const OutputAccount& output : outputs) {
    if (!output.recipe) continue;
    if (first == nullptr) first = &output;
    const std::vector<std::string> changes = output.recipe->configuration_changes(*first->recipe);
    if (!changes.empty()) return {conflict(output, *first, list_changes(changes)), {}};
    for (const TableRecord& table : output.recipe->tables) {
      if (numbers.emplace(table, entries.size()).second) entries.push_back({&table, &output});
    }
  }

  for (const OutputAccount& output : outputs) {
    for (const Moment moment : output.recipe ? std::span(output.moments) : std::span<const Moment>()) {
      const auto used = output.recipe->tables_at(moment);
      for (std::size_t i = 0; i < entries.size(); ++i) {
        const TableRecord& table = *entries[i].table;
        if (!table.covers(moment)) continue;
        const auto own = used.find(table.name);
        if (own == used.end()) return {other_table(output, entries[i]), {}};
        if (own->second->content_id != table.content_id) entries[numbers.at(*own->second)].overrides.insert(i);
      }
    }
  }

  // In a conditions file an entry overrides those before it, so there must be an order that allows all of this.
  Mixing mixing;
  std::vector<bool> is_placed(entries.size());
  const auto placed = [&](std::size_t i) -> bool { return is_placed[i]; };
  for (std::size_t next = 0; mixing.tables.size() < entries.size();) {
    while (is_placed[next]) ++next;
    // Follow what must come earlier. Going round in a circle means that nothing can.
    std::size_t i = next;
    for (std::set<std::size_t> met{i}; !std::ranges::all_of(entries[i].overrides, placed);) {
      const std::size_t earlier = *std::ranges::find_if_not(entries[i].overrides, placed);
      if (!met.insert(earlier).second) return {other_table(*entries[i].user, entries[earlier]), {}};
      i = earlier;
    }
    is_placed[i] = true;
    mixing.tables.push_back(*entries[i].table);
  }
  return mixing;
}

}  // namespace fedreco
