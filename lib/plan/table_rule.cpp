#include "plan/table_rule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "detectors/builtin_conditions.hpp"
#include "plan/event_groups.hpp"

namespace fedreco {
namespace {

using Kind = TableSpec::Kind;
using Names = std::vector<std::string>;

bool is_needed_for(const TableSpec& table, const Names& collections) {
  return std::ranges::any_of(collections,
                             [&](const std::string& name) { return !contains(table.not_needed_for, name); });
}

TableFit find_fit(const Job& job, const Step& step, const Tables& tables, const FedIds& feds) {
  TableFit fit;
  const Names kept = job.config.used_through(step.name);
  for (const std::string& name : step.tables) {
    const TableSpec& table = table_spec(name);
    const bool counts = is_needed_for(table, kept);
    if (const auto span = counts && table.times ? table.times(tables) : std::nullopt)
      fit.timed.emplace_back(name, *span);
    const io::ConditionsEntry& entry = tables[name];
    if (counts && !entry.validity.times.is_any()) fit.by_time.push_back(name);
    const Kind own_kind = table.kind_for ? table.kind_for(tables) : table.kind;
    // The user has asked for CMS's values, so where their tag has none, even a rule only stands in for them.
    const bool has_tag = entry.is_gap || !entry.origin.tag.empty();
    const Kind kind = has_tag && own_kind == Kind::rule ? Kind::stand_in : own_kind;
    if (tables.origin == Origin::simulate || kind == Kind::rule || (!counts && kind == Kind::stand_in)) continue;
    if (!(table.is_lacking ? table.is_lacking(tables, feds) : entry.builtin)) continue;
    if (entry.is_gap && counts) add_new(fit.lacking.gaps, {name});
    if (kind == Kind::stand_in) {
      (job.allow_builtin ? fit.stand_ins : fit.lacking.tables).push_back(name);
    } else if (counts || kept.empty()) {
      fit.lacking.add({{name}, {name}});
    } else {
      fit.unmapped.push_back(name);
    }
  }
  return fit;
}

/// A step may be left out if the user did not name it, or if none of its collections is kept.
bool may_be_left_out(const JobConfig& config, const Step& step) {
  return !step.tables.empty() && (!contains(config.named_steps, step.name) || config.used_through(step.name).empty());
}

MissingTables missing_tables_of(const Job& job, const io::Conditions& conditions, const io::EventSource& reader,
                                TableRule& rule) {
  MissingTables found;
  const TakenEvents taken = take_events(job, conditions, reader, job.max_events.value_or(all_events));
  for (const Step& step : job.config.active_steps()) {
    std::optional<Tables> judged;
    for (const EventGroup& group : taken.groups) {
      Tables tables = Tables::at({step}, conditions, group.key);
      if ((judged && tables.may_share_block_with(*judged)) || !reader.has_bytes(step.detector, group.events)) continue;
      add_new(found.steps_with_data, {step.name});
      if (may_be_left_out(job.config, step))
        found.lack.add(rule.fit(step, tables, reader.feds(step.detector, group.first_few())).lacking);
      judged = std::move(tables);
    }
  }
  return found;
}

}  // namespace

const TableFit& TableRule::fit(const Step& step, const Tables& tables, const FedIds& feds) {
  std::tuple asked(step.name, tables, feds);
  if (const auto known = fits_.find(asked); known != fits_.end()) return known->second;
  TableFit fit = find_fit(job_, step, tables, feds);
  if (fit.lacking.tables.empty() && step.check_tables != nullptr)
    check_once(step, tables, std::nullopt, [&](const Tables& own) { step.check_tables(job_.config, own); });
  return fits_.emplace(std::move(asked), std::move(fit)).first->second;
}

void TableRule::check_map(const Step& step, const Tables& tables, const Readout& readout) {
  if (step.check_map != nullptr)
    check_once(step, tables, readout, [&](const Tables& own) { step.check_map(own, readout); });
}

void TableRule::check_once(const Step& step, const Tables& tables, const std::optional<Readout>& readout,
                           const std::function<void(const Tables&)>& check) {
  std::tuple asked(step.name, tables.only(step.checked_tables), readout);
  if (job_.config.used_through(step.name).empty() || checked_.contains(asked)) return;
  check(std::get<Tables>(asked));
  checked_.insert(std::move(asked));
}

void Lack::add(const Lack& more) {
  add_new(tables, more.tables);
  add_new(invented, more.invented);
  add_new(gaps, more.gaps);
}

std::string Lack::explain() const {
  Names stand_ins;
  Names flags;
  Names without_payload;
  for (const std::string& name : tables) {
    if (!contains(invented, name)) stand_ins.push_back(name);
    if (table_spec(name).read) flags.push_back(table_spec(name).flag.name);
    if (contains(gaps, name)) without_payload.push_back(name);
  }
  Names causes;
  if (!invented.empty()) causes.push_back(fmt::format("the built-in {} is invented", fmt::join(invented, " and ")));
  if (!stand_ins.empty())
    causes.push_back(fmt::format("some or all channels have only stand-ins for {}", fmt::join(stand_ins, ", ")));
  if (!without_payload.empty())
    causes.push_back(fmt::format("the tag of {} has no payload for them", fmt::join(without_payload, ", ")));
  return fmt::format(
      "these events were not made by 'fedreco simulate', and {}. Make a conditions file with 'fedreco conditions' and "
      "{}{}{}, and give it with -c{}{}",
      fmt::join(causes, ", and "), fmt::join(flags, ", "), flags.empty() ? "" : " or ", database_flag,
      stand_ins.empty() ? "" : ". To accept the stand-ins, give --allow-builtin",
      invented.empty() ? ""
                       : ". If the events do come from simulate, import them with 'import --simulated', or give "
                         "--simulated for FRD files");
}

void MissingTables::add(const MissingTables& more) {
  add_new(steps_with_data, more.steps_with_data);
  lack.add(more.lack);
  if (input.empty()) input = more.input;
}

MissingTables find_missing_tables(const Job& job, std::span<const std::filesystem::path> inputs) {
  const std::vector<Step> steps = job.config.active_steps();
  MissingTables found;
  if (std::ranges::none_of(steps, [&](const Step& step) { return may_be_left_out(job.config, step); })) return found;
  std::optional<io::Conditions> conditions;
  TableRule rule(job);
  for (const std::filesystem::path& path : inputs) {
    try {
      const auto reader = job.open(path);
      if (reader->made_by_simulate()) {
        add_new(found.steps_with_data, job.config.steps);
        continue;
      }
      if (!conditions) conditions = load_conditions(job.conditions, steps);
      MissingTables own = missing_tables_of(job, *conditions, *reader, rule);
      if (!own.lack.tables.empty()) own.input = path.string();
      found.add(own);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the survey meets it again
    }
  }
  return found;
}

std::vector<std::string> leave_out_steps(Job& job, const MissingTables& missing) {
  Names notices;
  Lack all_lacking;
  for (const Step& step : job.config.active_steps()) {
    Lack lacking{step.tables, step.tables, missing.lack.gaps};
    std::erase_if(lacking.tables, [&](const std::string& name) { return !contains(missing.lack.tables, name); });
    std::erase_if(lacking.invented, [&](const std::string& name) { return !contains(missing.lack.invented, name); });
    all_lacking.add(lacking);
    if (lacking.tables.empty() || !job.config.runs(step.name)) continue;
    const Names gone = job.config.leave_out(step.name);
    job.left_out.push_back({gone, lacking.tables});
    notices.push_back(fmt::format("leaving out {}: {}", fmt::join(gone, ", "), lacking.explain()));
  }
  // The step that only checks the framing of the other FEDs counts as work only if the user named it.
  const auto gives_something = [&](const Step& step) {
    return contains(missing.steps_with_data, step.name) &&
           (!step.collections.empty() || contains(job.config.named_steps, step.name));
  };
  if (!notices.empty() && std::ranges::none_of(job.config.active_steps(), gives_something))
    throw InputError(missing.input, "no step is left that has data: " + all_lacking.explain());
  return notices;
}

}  // namespace fedreco
