#include "detectors/builtin_conditions.hpp"

#include <algorithm>

#include "io/store/conditions_file.hpp"

namespace fedreco {

io::ConditionsEntry builtin_entry(const TableSpec& table) {
  return io::ConditionsEntry::of_table(table.name, table.make_builtin(), "built-in", true);
}

io::Conditions load_conditions(const std::optional<std::filesystem::path>& path, const std::vector<Step>& steps) {
  io::Conditions conditions = path ? io::read_conditions(*path) : io::Conditions{};
  for (const DetectorEntry& detector : catalogue()) {
    if (detector.migrate_tables != nullptr) detector.migrate_tables(conditions);
  }
  for (const TableSpec& table : all_tables()) {
    const auto needs_it = [&](const Step& step) { return std::ranges::count(step.tables, table.name) > 0; };
    if (std::ranges::none_of(steps, needs_it)) continue;
    if (!conditions.has(table.name)) conditions.add(builtin_entry(table));
  }
  return conditions;
}

}  // namespace fedreco
