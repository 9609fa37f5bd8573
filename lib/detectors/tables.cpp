#include "detectors/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "detectors/job_config.hpp"

namespace fedreco {
namespace {

constexpr std::array<std::int32_t, daq::era_names.size()> first_years{0, 2009, 2015, 2017, 2022, 2025};

}  // namespace

Table GivenEra::to_table() const {
  Table table;
  table.add_scalar("first_year", first_years.at(static_cast<std::size_t>(era)));
  return table;
}

GivenEra GivenEra::from_table(const Table& table) {
  const auto year = table.scalar<std::int32_t>("first_year");
  const auto* found = std::ranges::find(first_years, year);
  if (found == first_years.end()) throw InputError(fmt::format("no era starts in {}", year));
  return {static_cast<daq::Era>(found - first_years.begin())};
}

Tables Tables::at(const std::vector<Step>& steps, const io::Conditions& conditions, const EventKey& key) {
  Tables tables{.entries = {}, .origin = key.origin};
  const std::vector<std::string> needed = with_needs(members_of<std::string>(steps, &Step::name));
  for (const Step& step : all_steps()) {
    if (!contains(needed, step.name)) continue;
    for (const std::string& name : step.tables) {
      tables.entries.push_back(conditions.holding_at(name, key.at, key.seconds));
      if (tables.entries.back() != nullptr) continue;
      throw InputError(conditions.path,
                       fmt::format("no {} table is valid for run {}, lumi section {}", name, key.at.run, key.at.lumi));
    }
  }
  if (const io::ConditionsEntry* era = conditions.holding_at(GivenEra::table_name, key.at))
    tables.entries.push_back(era);
  if (key.origin == Origin::simulate) {
    tables.era_of_run = key.simulated_era;
    if (tables.is_simulated_run1()) tables.bunch_spacing_of_run = daq::run1_bunch_spacing;
    return tables;
  }
  tables.era_of_run = daq::era_of_run(key.at.run);
  if (tables.era_of_run != daq::Era::none) tables.bunch_spacing_of_run = daq::bunch_spacing_of_run(key.at.run);
  tables.is_before_2011 = daq::is_before_2011(key.at.run);
  return tables;
}

const io::ConditionsEntry* Tables::find(std::string_view name) const {
  const auto found = std::ranges::find(entries, name, &io::ConditionsEntry::name);
  return found == entries.end() ? nullptr : *found;
}

const io::ConditionsEntry& Tables::operator[](std::string_view name) const {
  if (const io::ConditionsEntry* entry = find(name)) return *entry;
  throw std::logic_error(fmt::format("no step lists the table {}", name));
}

daq::Era Tables::era() const { return find(GivenEra::table_name) != nullptr ? get<GivenEra>().era : era_of_run; }

}  // namespace fedreco
