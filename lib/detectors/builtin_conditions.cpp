#include "detectors/builtin_conditions.hpp"

#include <algorithm>

namespace fedreco {

io::Conditions load_conditions(const std::optional<std::filesystem::path>& path, const std::vector<Step>& steps) {
  io::Conditions conditions = path ? io::Conditions::read(*path) : io::Conditions{};
  for (const DetectorEntry& detector : catalogue()) {
    if (detector.migrate_tables != nullptr) detector.migrate_tables(conditions);
  }
  for (const TableSpec& table : all_tables()) {
    const auto needs_it = [&](const Step& step) { return std::ranges::count(step.tables, table.name) > 0; };
    if (std::ranges::none_of(steps, needs_it)) continue;
    if (std::ranges::count(conditions.entries, table.name, &io::ConditionsEntry::name) > 0) continue;
    conditions.entries.push_back(io::ConditionsEntry::of_table(table.name, table.make_builtin(), "built-in", true));
  }
  return conditions;
}

}  // namespace fedreco
