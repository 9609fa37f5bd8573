#include "campaign/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "campaign/builtin_conditions.hpp"
#include "io/checksums.hpp"
#include "io/raw_reader.hpp"

namespace fedreco::campaign {
namespace {

using Entries = std::vector<const io::ConditionsEntry*>;

InputSurvey select_events(const Task& task, const io::RawReader& reader, std::size_t most_events) {
  InputSurvey found;
  InputRecord& record = found.record;
  std::uint32_t checksum = 0;
  io::for_each_piece(reader.events(), [&](io::EventRange range) {
    if (record.events_taken == most_events) return;
    io::for_each_id(reader.file(), range, [&](std::size_t index, const io::EventId& id) {
      if (record.events_taken == most_events || (task.lumi_mask && !task.lumi_mask->holds(id.at))) return;
      ++record.events_taken;
      io::extend(found.sections, index, id.at);
      checksum = io::crc32c(bytes_of(std::array<std::uint64_t, 4>{index, id.at.run, id.at.lumi, id.event}), checksum);
    });
  });
  record.events = reader.events();
  record.content_id = reader.content_id();
  record.ids_checksum = fmt::format("{:08x}", checksum);
  return found;
}

std::vector<Stretch> cut_where_conditions_change(std::span<const io::SectionRange> sections,
                                                 const std::vector<Step>& steps, const io::Conditions& conditions) {
  std::vector<Stretch> stretches;
  Entries current;
  for (const io::SectionRange& section : sections) {
    Entries entries = entries_at(steps, conditions, section.at);
    if (stretches.empty() || entries != current || stretches.back().events.end() != section.events.first) {
      stretches.push_back({0, {section.events.first, 0}, section.at});
    }
    stretches.back().events.count += section.events.count;
    current = std::move(entries);
  }
  return stretches;
}

bool lacks_times(const io::RawReader& reader, io::EventRange events) {
  bool lacks = false;
  io::for_each_piece(events.count, [&](io::EventRange piece) {
    const auto headers = reading_input([&] { return reader.headers({events.first + piece.first, piece.count}); });
    lacks = lacks || std::ranges::count(headers, std::uint64_t{0}, &daq::EventHeader::time) > 0;
  });
  return lacks;
}

}  // namespace

InputSurvey survey_input(const Task& task, const io::Conditions& conditions, const std::filesystem::path& path,
                         std::size_t most_events) {
  const std::vector<Step> steps = task.job.active_steps();
  const io::RawReader reader = reading_input([&] { return io::RawReader(path); });
  InputSurvey found = reading_input([&] { return select_events(task, reader, most_events); });
  found.record.path = path.string();
  try {
    found.stretches = cut_where_conditions_change(found.sections, steps, conditions);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}, which {} has", error.what(), path.string()));
  }

  std::set<std::size_t> tables;
  std::set<std::string> warnings;
  for (const Stretch& stretch : found.stretches) {
    for (const Step& step : steps) {
      const auto has_data = [&] {
        return reading_input([&] { return reader.has_bytes(step.detector, stretch.events); });
      };
      const bool judged = !task.allow_builtin && !reader.made_by_simulate() && has_data();
      for (const io::ConditionsEntry* entry : entries_at({step}, conditions, stretch.conditions_at)) {
        tables.insert(entry - conditions.entries.data());
        if (!judged) continue;
        if (auto warning = judge_builtin(*entry, path)) warnings.insert(*warning);
      }
      if (!step.without_time.empty() && has_data() && lacks_times(reader, stretch.events)) {
        warnings.insert(step.without_time);
      }
    }
  }
  found.tables.assign(tables.begin(), tables.end());
  found.warnings.assign(warnings.begin(), warnings.end());
  return found;
}

std::set<std::size_t> tables_used(std::span<const InputSurvey> inputs) {
  std::set<std::size_t> used;
  for (const InputSurvey& input : inputs) used.insert(input.tables.begin(), input.tables.end());
  return used;
}

Survey survey(const Task& task, const io::Conditions& conditions) {
  Survey found;
  for (std::size_t input = 0; input < task.inputs.size(); ++input) {
    const InputSurvey one = survey_input(task, conditions, task.inputs[input], std::numeric_limits<std::size_t>::max());
    for (const Stretch& stretch : one.stretches)
      found.stretches.push_back({input, stretch.events, stretch.conditions_at});
    found.warnings.insert(one.warnings.begin(), one.warnings.end());
  }
  return found;
}

Plan::Plan(std::span<const Stretch> stretches, std::span<const Stretch> done) {
  for (const Stretch& stretch : stretches) {
    std::size_t first = stretch.events.first;
    const auto add_up_to = [&](std::size_t end) {
      if (end > first) left_.push_back({stretch.input, {first, end - first}, stretch.conditions_at});
      events_ += end - first;
    };
    for (; !done.empty() && done.front().input == stretch.input && done.front().events.first < stretch.events.end();
         done = done.subspan(1)) {
      add_up_to(done.front().events.first);
      first = done.front().events.end();
    }
    add_up_to(stretch.events.end());
  }
}

Stretch Plan::take(std::size_t most_events) {
  Stretch block = left_.front();
  block.events.count = std::min(block.events.count, most_events);
  events_ -= block.events.count;
  io::EventRange& rest = left_.front().events;
  rest = {block.events.end(), rest.count - block.events.count};
  if (rest.count == 0) left_.pop_front();
  return block;
}

}  // namespace fedreco::campaign
