#include "detectors/builtin_conditions.hpp"

#include <algorithm>

namespace fedreco {
namespace {

void add_missing_tables(io::Conditions& conditions, const std::vector<Step>& steps) {
  for (const BuiltinTable& table : all_tables()) {
    const auto needs_it = [&](const Step& step) { return std::ranges::count(step.tables, table.name) > 0; };
    if (std::ranges::none_of(steps, needs_it)) continue;
    if (std::ranges::count(conditions.entries, table.name, &io::ConditionsEntry::name) > 0) continue;
    conditions.entries.push_back(io::ConditionsEntry::of_table(table.name, table.make(), "built-in", true));
  }
}

/// A file without the table of forms has each form only in its gains' factors, and beside the gains the thresholds
/// that went with that form, which the user did not choose.
void migrate_gain_forms(io::Conditions& conditions) {
  using namespace pixel;
  if (std::ranges::count(conditions.entries, StatedGainForm::table_name, &io::ConditionsEntry::name) > 0) return;
  std::vector<io::ConditionsEntry> forms;
  for (io::ConditionsEntry& entry : conditions.entries) {
    if (entry.name == Thresholds::table_name && entry.source.starts_with("usual with")) {
      const io::Validity validity = entry.validity;
      entry = io::ConditionsEntry::of(Thresholds{}, "built-in", true);
      entry.validity = validity;
    }
    if (entry.name != Gains::table_name) continue;
    const GainForm form = entry.builtin ? GainForm::run2 : entry.as<Gains>().form();
    const bool was_stated = form == GainForm::run3;
    forms.push_back(io::ConditionsEntry::of(StatedGainForm{form}, was_stated ? "run3" : "built-in", !was_stated));
    forms.back().validity = entry.validity;
  }
  std::ranges::move(forms, std::back_inserter(conditions.entries));
}

}  // namespace

io::Conditions builtin_conditions() { return load_conditions(std::nullopt); }

io::Conditions load_conditions(const std::optional<std::filesystem::path>& path, const std::vector<Step>& steps) {
  io::Conditions conditions = path ? io::Conditions::read(*path) : io::Conditions{};
  migrate_gain_forms(conditions);
  add_missing_tables(conditions, steps);
  return conditions;
}

}  // namespace fedreco
