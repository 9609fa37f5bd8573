#include "campaign/plan.hpp"

#include <algorithm>

#include "campaign/builtin_conditions.hpp"
#include "io/raw_reader.hpp"
#include "io/summary.hpp"

namespace fedreco::campaign {
namespace {

using Entries = std::vector<const io::ConditionsEntry*>;

std::vector<Stretch> cut_where_conditions_change(const io::RawReader& reader, const std::vector<Step>& steps,
                                                 const io::Conditions& conditions) {
  std::vector<Stretch> stretches;
  std::optional<io::RunLumi> last;
  Entries current;
  io::for_each_piece(reader.events(), [&](io::EventRange range) {
    std::size_t index = range.first;
    for (const daq::EventHeader& header : reader.headers(range)) {
      if (const io::RunLumi at{header.run, header.lumi}; at != last) {
        Entries entries = entries_at(steps, conditions, at);
        if (!last || entries != current) stretches.push_back({0, {index, 0}, 0, at});
        current = std::move(entries);
        last = at;
      }
      ++stretches.back().events.count;
      ++index;
    }
  });
  return stretches;
}

bool has_bytes(const io::RawReader& reader, daq::Detector detector, io::EventRange range) {
  return reader.byte_offsets(detector, {range.first, 0}) != reader.byte_offsets(detector, {range.end(), 0});
}

bool lacks_times(const io::RawReader& reader) {
  bool lacks = false;
  io::for_each_piece(reader.events(), [&](io::EventRange range) {
    lacks = lacks || std::ranges::count(reader.headers(range), std::uint64_t{0}, &daq::EventHeader::time) > 0;
  });
  return lacks;
}

}  // namespace

Survey survey(const Task& task, const io::Conditions& conditions) {
  const std::vector<Step> steps = task.job.active_steps();
  Survey found;
  io::Json inputs = io::Json::array();
  std::set<const io::ConditionsEntry*> used;
  std::size_t events = 0;
  for (std::size_t input = 0; input < task.inputs.size(); ++input) {
    const io::RawReader reader(task.inputs[input]);
    inputs.push_back(
        {{"path", task.inputs[input].string()}, {"events", reader.events()}, {"content_id", reader.content_id()}});
    for (Stretch stretch : cut_where_conditions_change(reader, steps, conditions)) {
      stretch.input = input;
      stretch.first_output_event = events + stretch.events.first;
      found.stretches.push_back(stretch);
      for (const Step& step : steps) {
        const bool judged =
            !task.allow_builtin && !reader.made_by_simulate() && has_bytes(reader, step.detector, stretch.events);
        for (const io::ConditionsEntry* entry : entries_at({step}, conditions, stretch.conditions_at)) {
          used.insert(entry);
          if (!judged) continue;
          if (auto warning = judge_builtin(*entry, task.inputs[input])) found.warnings.insert(*warning);
        }
      }
    }
    for (const Step& step : steps) {
      if (!step.without_time.empty() && has_bytes(reader, step.detector, {0, reader.events()}) && lacks_times(reader)) {
        found.warnings.insert(step.without_time);
      }
    }
    events += reader.events();
  }
  io::Json tables = io::Json::array();
  for (const io::ConditionsEntry* entry : used) tables.push_back(io::describe(*entry));
  found.inputs_json = io::to_text(inputs);
  found.conditions_json = io::to_text({{"path", conditions.path}, {"tables", tables}});
  return found;
}

Plan::Plan(std::vector<Stretch> stretches, std::size_t block_events)
    : stretches_(std::move(stretches)), block_events_(block_events) {
  for (const Stretch& stretch : stretches_) {
    first_blocks_.push_back(first_blocks_.back() + (stretch.events.count + block_events - 1) / block_events);
  }
}

std::size_t Plan::events() const {
  return stretches_.empty() ? 0 : stretches_.back().first_output_event + stretches_.back().events.count;
}

Stretch Plan::block(std::size_t index) const {
  const auto which =
      static_cast<std::size_t>(std::ranges::upper_bound(first_blocks_, index) - first_blocks_.begin() - 1);
  Stretch block = stretches_.at(which);
  const std::size_t skipped = (index - first_blocks_[which]) * block_events_;
  block.events = {block.events.first + skipped, std::min(block_events_, block.events.count - skipped)};
  block.first_output_event += skipped;
  return block;
}

}  // namespace fedreco::campaign
