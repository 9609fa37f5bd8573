#include "detectors/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "detectors/job_config.hpp"

namespace fedreco {
namespace {

using daq::first_years;

const io::ConditionsEntry* entry_at(const io::Conditions& conditions, std::string_view name, io::RunLumi at,
                                    std::uint64_t time) {
  if (const io::ConditionsEntry* entry = conditions.holding_at(name, at, time)) return entry;
  throw InputError(conditions.path,
                   fmt::format("no {} table is valid for run {}, lumi section {}", name, at.run, at.lumi));
}

}  // namespace

Table GivenEra::to_table() const {
  Table table;
  table.add_scalar("first_year", daq::first_year(era));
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
      add_new(tables.entries, {entry_at(conditions, name, key.at, key.time)});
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
  tables.period_of_run = daq::period_of_run(key.at.run);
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

Tables Tables::only(const std::vector<std::string>& names) const {
  Tables some = *this;
  std::erase_if(some.entries, [&](const io::ConditionsEntry* entry) {
    return entry->name != GivenEra::table_name && !contains(names, entry->name);
  });
  return some;
}

bool Tables::may_share_block_with(const Tables& other) const {
  Tables like_other = *this;
  for (std::size_t i = 0; i < std::min(entries.size(), other.entries.size()); ++i) {
    const io::ConditionsEntry& own = *entries[i];
    const io::ConditionsEntry& its = *other.entries[i];
    // The rule for built-in tables is applied once to all events that may share a block.
    const bool is_alike = !own.builtin && !its.builtin && own.validity.times.is_any() == its.validity.times.is_any();
    if (&own != &its && is_alike && own.name != GivenEra::table_name && table_spec(own.name).is_by_event)
      like_other.entries[i] = &its;
  }
  return like_other == other;
}

std::vector<EntryChange> entries_by_event(const io::Conditions& conditions, std::string_view name, const EventKey& key,
                                          std::span<const daq::EventHeader> headers) {
  if (headers.empty()) return {{0, entry_at(conditions, name, key.at, key.time)}};
  std::vector<EntryChange> changes;
  for (std::uint32_t event = 0; event < headers.size(); ++event) {
    const daq::EventHeader& header = headers[event];
    const auto* entry =
        entry_at(conditions, name, {header.run, header.lumi}, header.time != 0 ? header.time : key.time);
    if (changes.empty() || changes.back().entry != entry) changes.push_back({event, entry});
  }
  return changes;
}

daq::Era Tables::era() const { return find(GivenEra::table_name) != nullptr ? get<GivenEra>().era : era_of_run; }

}  // namespace fedreco
