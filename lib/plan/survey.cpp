#include "plan/survey.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "detectors/era_rules.hpp"
#include "io/file/file_identity.hpp"

namespace fedreco {
namespace {

std::string date(std::int64_t seconds) {
  return fmt::format("{:%F %R} UTC", fmt::gmtime(static_cast<std::time_t>(std::max<std::int64_t>(seconds, 0))));
}

/// Returns a message if the group's events lie outside the time span of one of its tables.
std::optional<std::string> untimely(const EventGroup& group, const TableFit& fit) {
  if (!group.times && !fit.by_time.empty()) {
    return fmt::format(
        "the {} table changes with the time, so it does not cover the events without a time in run {}, lumi section {}",
        fit.by_time.front(), group.key.at.run, group.key.at.lumi);
  }
  for (const auto& [name, span] : fit.timed) {
    if (group.times && group.times->first >= span.first && group.times->last <= span.last) continue;
    const std::string events =
        group.times ? "an event of " + date(group.times->first < span.first ? group.times->first : group.times->last)
                    : "the events without a time";
    return fmt::format("the {} table is valid from {} to {}, so it does not cover {} in run {}, lumi section {}", name,
                       date(span.first), date(span.last), events, group.key.at.run, group.key.at.lumi);
  }
  return std::nullopt;
}

/// Consecutive groups whose events may share a block.
struct Span {
  Tables tables;  ///< Those of the first group.
  std::span<const EventGroup> groups;
  std::set<const io::ConditionsEntry*> entries{};  ///< Those of all groups.

  [[nodiscard]] io::EventRange events() const {
    return {groups.front().events.first, groups.back().events.end() - groups.front().events.first};
  }
};

std::vector<Span> cut_where_conditions_change(std::span<const EventGroup> groups, const std::vector<Step>& steps,
                                              const io::Conditions& conditions) {
  std::vector<Span> spans;
  for (const EventGroup& group : groups) {
    const Tables tables = Tables::at(steps, conditions, group.key);
    const auto continues = [&](const Span& span) {
      if (span.events().end() != group.events.first || !tables.may_share_block_with(span.tables)) return false;
      // An event without a time gets the time of its block's key, and must get the same tables from that.
      EventKey in_block = group.key;
      in_block.time = span.groups.front().key.time;
      return !group.has_event_without_time || Tables::at(steps, conditions, in_block) == tables;
    };
    if (spans.empty() || !continues(spans.back())) spans.push_back({tables, {&group, 1}});
    spans.back().groups = {spans.back().groups.data(), &group + 1};
    spans.back().entries.insert(tables.entries.begin(), tables.entries.end());
  }
  return spans;
}

/// One for each run of the span.
std::vector<Readout> readouts_of(const Span& span, daq::Detector detector, const Surveyor::Fragments& fragments) {
  std::map<std::uint32_t, FedIds> feds_by_run;
  for (const EventGroup& group : span.groups) {
    FedIds& feds = feds_by_run[group.key.at.run];
    if (feds.empty()) feds = fragments.feds(detector, group.first_few());
  }
  std::vector<Readout> readouts;
  for (auto& [run, feds] : feds_by_run) readouts.push_back({run, std::move(feds)});
  return readouts;
}

std::vector<io::SectionRange> sections_of(std::span<const EventGroup> groups) {
  std::vector<io::SectionRange> sections;
  for (const EventGroup& group : groups) {
    io::extend(sections, group.events.first, group.key.at);
    sections.back().events.count += group.events.count - 1;
  }
  return sections;
}

std::vector<RunChoices> choices_of(const JobConfig& config, std::span<const Span> spans) {
  std::vector<std::string> checked;
  for (const Step& step : config.active_steps()) add_new(checked, step.checked_tables);
  std::map<Tables, std::string> described;
  std::vector<RunChoices> choices;
  for (const Span& span : spans) {
    const auto [known, is_new] = described.try_emplace(span.tables.only(checked));
    if (is_new) known->second = describe_choices(config, known->first);
    for (const EventGroup& group : span.groups) add_new(choices, {{group.key.at.run, known->second}});
  }
  return choices;
}

}  // namespace

InputSurvey Surveyor::survey(const std::filesystem::path& path, std::size_t most_events) {
  const std::string stamp = io::stamp_of(path);
  const auto file = reading_input([&] { return job_.open(path); });
  const io::EventSource& reader = *file;
  const TakenEvents taken = reading_input([&] { return take_events(job_, conditions_, reader, most_events); });
  io::Lineage lineage = reading_input([&] { return reader.lineage(); });
  const auto has_data = [&](daq::Detector detector, io::EventRange events) {
    return reading_input([&] { return reader.has_bytes(detector, events); });
  };
  const auto feds_in = [&](daq::Detector detector, io::EventRange events) {
    return reading_input([&] { return reader.feds(detector, events); });
  };
  InputSurvey found = fit_conditions(taken.groups, {has_data, feds_in}, path.string());
  found.record = {.path = path.string(),
                  .events = reader.events(),
                  .events_taken = taken.events_taken,
                  .content_id = reader.content_id(),
                  .ids_checksum = fmt::format("{:08x}", taken.checksum),
                  .sections = taken.sections,
                  .sections_left_out = taken.sections_left_out,
                  .is_cut = taken.is_cut,
                  .key = io::key_of(path),
                  .stamp = stamp};
  found.lineage = std::move(lineage);
  found.sections = sections_of(taken.groups);
  found.choices =
      choices_of(job_.config, cut_where_conditions_change(taken.groups, job_.config.active_steps(), conditions_));
  return found;
}

InputSurvey Surveyor::fit_conditions(std::span<const EventGroup> groups, const Fragments& fragments,
                                     const std::string& input_name) {
  const std::vector<Step> steps = job_.config.active_steps();
  const auto refuse = [&](const std::string& cause) {
    return InputError(fmt::format("{}, which {} has", cause, input_name));
  };
  std::vector<Span> spans;
  try {
    spans = cut_where_conditions_change(groups, steps, conditions_);
  } catch (const InputError& error) {
    throw refuse(error.what());
  }

  InputSurvey found;
  std::set<std::size_t> tables;
  Lack lacking;
  for (const Span& span : spans) {
    const EventKey& key = span.groups.front().key;
    found.ranges.push_back({0, span.events(), key});
    for (const io::ConditionsEntry* entry : span.entries) tables.insert(entry - conditions_.entries().data());
    for (const Step& step : steps) {
      if (!fragments.has_data(step.detector, span.events())) continue;
      const Tables own = Tables::at({step}, conditions_, key);
      for (const Readout& readout : readouts_of(span, step.detector, fragments)) {
        try {
          rule_.check_map(step, own, readout);
        } catch (const InputError& error) {
          throw InputError(fmt::format("{} (the events are in {})", error.what(), input_name));
        }
        const TableFit& fit = rule_.fit(step, own, readout.feds);
        lacking.add(fit.lacking);
        add_new(found.stand_ins, fit.stand_ins);
        add_new(found.unmapped, fit.unmapped);
        for (const EventGroup& group : span.groups) {
          const std::optional<std::string> cause =
              group.key.at.run == readout.run ? untimely(group, fit) : std::nullopt;
          if (cause && fragments.has_data(step.detector, group.events)) throw refuse(conditions_.path + ": " + *cause);
        }
      }
    }
  }
  if (!lacking.tables.empty()) throw InputError(input_name, lacking.explain());
  found.tables.assign(tables.begin(), tables.end());
  return found;
}

InputSurvey survey_of_bad_input(const std::filesystem::path& path, const std::string& error) {
  InputSurvey found;
  found.record = {
      .path = path.string(), .error = error, .sections = io::Sections::named_by(path), .key = io::key_of(path)};
  return found;
}

io::Lineage lineage_of(std::span<const InputSurvey> inputs) {
  io::Lineage lineage;
  for (const InputSurvey& input : inputs) lineage.add(input.lineage);
  return lineage;
}

std::set<std::size_t> tables_used(std::span<const InputSurvey> inputs) {
  std::set<std::size_t> used;
  for (const InputSurvey& input : inputs) used.insert(input.tables.begin(), input.tables.end());
  return used;
}

std::vector<std::string> notices_of(std::span<const InputSurvey> inputs) {
  std::vector<std::string> stand_ins;
  std::vector<std::string> unmapped;
  for (const InputSurvey& input : inputs) {
    add_new(stand_ins, input.stand_ins);
    add_new(unmapped, input.unmapped);
  }
  std::vector<std::string> notices;
  if (!stand_ins.empty()) {
    notices.push_back(
        fmt::format("because of --allow-builtin, built-in values stand in for CMS's {}", fmt::join(stand_ins, ", ")));
  }
  for (const std::string& name : unmapped)
    notices.push_back(fmt::format("without {} the digis get detid 0", table_spec(name).flag.name));
  return notices;
}

std::vector<InputRange> event_ranges(std::span<const InputSurvey> inputs) {
  std::vector<InputRange> ranges;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input].record.error.empty()) continue;
    for (const InputRange& own : inputs[input].ranges) ranges.push_back({input, own.events, own.conditions_at});
  }
  return ranges;
}

}  // namespace fedreco
