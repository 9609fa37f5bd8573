#include "campaign/builtin_conditions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/raw_reader.hpp"

namespace fedreco::campaign {
namespace {

void add_missing_tables(io::Conditions& conditions, const std::vector<Step>& steps) {
  for (const BuiltinTable& table : all_tables()) {
    const auto needs_it = [&](const Step& step) { return std::ranges::count(step.tables, table.name) > 0; };
    if (std::ranges::none_of(steps, needs_it)) continue;
    if (std::ranges::count(conditions.entries, table.name, &io::ConditionsEntry::name) > 0) continue;
    conditions.entries.push_back(io::ConditionsEntry::of_table(table.name, table.make(), "built-in", true));
  }
}

std::string advice_on(const BuiltinTable& table) {
  return fmt::format("give -c a file from 'fedreco conditions {}{}'", table.flag,
                     table.flag.find(' ') == std::string::npos ? " FILE" : "");
}

std::optional<std::string> judge(const BuiltinTable& table, const std::filesystem::path& input) {
  using Kind = BuiltinTable::Kind;
  if (table.kind == Kind::cms_default) return std::nullopt;
  const std::string advice = advice_on(table);
  if (table.kind == Kind::calibration) {
    return fmt::format("the built-in table {} is not CMS's, and simulate did not make these events; {}", table.name,
                       advice);
  }
  const std::string cause =
      fmt::format("simulate did not make these events, and the built-in {} is not CMS's", table.name);
  if (table.kind == Kind::optional_map) return fmt::format("{}, so their digis get detid 0; {}", cause, advice);
  throw InputError(input, fmt::format("{}: {}, or --allow-builtin to use it anyway", cause, advice));
}

/// The steps that may be left out, each with a map that the conditions file does not replace.
std::vector<std::pair<Step, const BuiltinTable*>> unmapped_steps(const Job& job, const io::Conditions& given) {
  std::vector<std::pair<Step, const BuiltinTable*>> found;
  for (const BuiltinTable& table : all_tables()) {
    const auto is_real = [&](const io::ConditionsEntry& entry) { return entry.name == table.name && !entry.builtin; };
    if (table.kind != BuiltinTable::Kind::map || std::ranges::any_of(given.entries, is_real)) continue;
    for (const Step& step : job.active_steps()) {
      const bool is_wanted = step.name == "pixel" || std::ranges::count(job.named_steps, step.name) > 0;
      if (!is_wanted && std::ranges::count(step.tables, table.name) > 0) found.emplace_back(step, &table);
    }
  }
  return found;
}

/// An input that cannot be read has none: the job itself reports it.
std::vector<daq::Detector> detectors_with_real_data(const std::filesystem::path& input) {
  std::vector<daq::Detector> found;
  try {
    const io::RawReader reader(input);
    if (reader.made_by_simulate()) return found;
    for (const daq::Detector detector : daq::detectors) {
      if (reader.has_bytes(detector, {0, reader.events()})) found.push_back(detector);
    }
  } catch (const InputError&) {
    found.clear();
  }
  return found;
}

}  // namespace

std::vector<std::string> leave_out_unmapped_steps(Job& job, const std::optional<std::filesystem::path>& conditions,
                                                  std::span<const std::filesystem::path> inputs) {
  auto doubtful = unmapped_steps(job, conditions ? io::Conditions::read(*conditions) : io::Conditions{});
  std::vector<std::string> warnings;
  for (; !inputs.empty() && !doubtful.empty(); inputs = inputs.subspan(1)) {
    const std::vector<daq::Detector> real = detectors_with_real_data(inputs.front());
    for (const auto& [step, table] : doubtful) {
      if (std::ranges::count(real, step.detector) == 0) continue;
      warnings.push_back(fmt::format(
          "leaving out {}: simulate did not make the events of {}, and the built-in {} is not CMS's; {}",
          fmt::join(job.leave_out(step.name), ", "), inputs.front().string(), table->name, advice_on(*table)));
    }
    std::erase_if(doubtful, [&](const auto& candidate) { return !job.runs(candidate.first.name); });
  }
  return warnings;
}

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
  for (const BuiltinTable& table : all_tables()) {
    if (entry.builtin && entry.name == table.name) return judge(table, input);
  }
  return std::nullopt;
}

}  // namespace fedreco::campaign
