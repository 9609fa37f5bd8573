#include "campaign/builtin_conditions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fedreco::campaign {
namespace {

void add_missing_tables(io::Conditions& conditions, const std::vector<Step>& steps) {
  for (const DetectorEntry& detector : catalogue()) {
    for (const BuiltinTable& table : detector.tables) {
      const auto needs_it = [&](const Step& step) { return std::ranges::count(step.tables, table.name) > 0; };
      if (std::ranges::none_of(steps, needs_it)) continue;
      if (std::ranges::count(conditions.entries, table.name, &io::ConditionsEntry::name) > 0) continue;
      conditions.entries.push_back(io::ConditionsEntry::of_table(table.name, table.make(), "built-in", true));
    }
  }
}

std::optional<std::string> judge(const BuiltinTable& table, const std::filesystem::path& input) {
  using Kind = BuiltinTable::Kind;
  if (table.kind == Kind::cms_default) return std::nullopt;
  const std::string advice = fmt::format("give -c a file from 'fedreco conditions {}{}'", table.flag,
                                         table.flag.find(' ') == std::string::npos ? " FILE" : "");
  if (table.kind == Kind::calibration) {
    return fmt::format("the built-in {} are not CMS's, and simulate did not make these events; {}", table.name, advice);
  }
  const std::string cause =
      fmt::format("simulate did not make these events, and the built-in {} is not CMS's", table.name);
  if (table.kind == Kind::optional_map) return fmt::format("{}, so their digis get detid 0; {}", cause, advice);
  throw InputError(input, fmt::format("{}: {}, or --allow-builtin to use it anyway", cause, advice));
}

}  // namespace

io::Conditions builtin_conditions() { return load_conditions(std::nullopt); }

io::Conditions load_conditions(const std::optional<std::filesystem::path>& path, const std::vector<Step>& steps) {
  io::Conditions conditions = path ? io::Conditions::read(*path) : io::Conditions{};
  add_missing_tables(conditions, steps);
  return conditions;
}

std::vector<const io::ConditionsEntry*> entries_at(const std::vector<Step>& steps, const io::Conditions& conditions,
                                                   io::RunLumi at) {
  std::vector<const io::ConditionsEntry*> entries;
  for (const Step& step : steps) {
    for (const std::string& table : step.tables) entries.push_back(&conditions.find(table, at));
  }
  return entries;
}

std::optional<std::string> judge_builtin(const io::ConditionsEntry& entry, const std::filesystem::path& input) {
  for (const DetectorEntry& detector : catalogue()) {
    for (const BuiltinTable& table : detector.tables) {
      if (entry.builtin && entry.name == table.name) return judge(table, input);
    }
  }
  return std::nullopt;
}

}  // namespace fedreco::campaign
