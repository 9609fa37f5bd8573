#include "plan/input_contents.hpp"

#include <fmt/format.h>

#include "core/lists.hpp"
#include "plan/lumi_scan.hpp"

namespace fedreco {
namespace {

/// The steps that have no fragment to decode, and without which the job cannot give what was asked.
std::vector<Step> steps_without_data(const JobConfig& config, const InputContents& contents) {
  std::vector<Step> steps = config.active_steps();
  // If only the error records of a step are kept, it is not a fault that the step has no data.
  const auto is_errors = [](const std::string& name) { return name.ends_with("/errors"); };
  std::erase_if(steps,
                [&](const Step& step) { return std::ranges::all_of(config.used_through(step.name), is_errors); });
  const auto has_data = [&](const Step& step) { return contains(contents.steps, step.name); };
  // A job file that lists every step of the detectors means the same as "all".
  const bool names_all = std::ranges::all_of(catalogue(), [&](const DetectorEntry& entry) {
    return !entry.detector || contains(config.named_steps, entry.steps.back().name);
  });
  const auto is_named = [&](const Step& step) { return !names_all && contains(config.named_steps, step.name); };
  const bool gives_something = std::ranges::any_of(steps, has_data) || contains(config.named_steps, "daq");
  std::erase_if(steps, [&](const Step& step) { return has_data(step) || (gives_something && !is_named(step)); });
  return steps;
}

/// Writes the numbers as in "1-3, 7". A long list is cut short.
std::string ranges_of(const std::set<std::uint32_t>& numbers) {
  constexpr std::size_t most = 24;
  std::vector<std::string> ranges;
  for (auto first = numbers.begin(); first != numbers.end() && ranges.size() <= most;) {
    std::uint32_t last = *first;
    while (numbers.contains(last + 1) && last + 1 != 0) ++last;
    ranges.push_back(last == *first ? std::to_string(last) : fmt::format("{}-{}", *first, last));
    first = numbers.upper_bound(last);
  }
  if (ranges.size() > most) ranges.back() = "...";
  return fmt::format("{}", fmt::join(ranges, ", "));
}

std::string feds_in(const io::EventSource& reader) {
  constexpr std::size_t events_looked_at = 1000;
  std::vector<std::string> lists;
  for (const daq::Detector detector : daq::detectors) {
    const auto feds = reader.feds(detector, {0, std::min(reader.events(), events_looked_at)});
    if (!feds.empty()) lists.push_back(fmt::format("{} under '{}'", ranges_of(feds), daq::name(detector)));
  }
  return lists.empty() ? "no FED at all" : fmt::format("the FEDs {}", fmt::join(lists, "; "));
}

/// Whether the shard will meet an unreadable input, and so cannot exit with 0. With --max-events it may stop before.
bool meets_unreadable(const Job& job, const InputContents& contents, io::Shard shard) {
  const std::set<std::filesystem::path> unreadable(contents.unreadable.begin(), contents.unreadable.end());
  const auto is_unreadable = [&](const std::filesystem::path& path) { return unreadable.contains(path); };
  return !job.max_events && std::ranges::any_of(shard.of(job.inputs), is_unreadable);
}

}  // namespace

void InputContents::add(const InputContents& more) {
  sections.add(more.sections);
  if (input.empty()) input = more.input;
  add_new(steps, more.steps);
  unreadable.insert(unreadable.end(), more.unreadable.begin(), more.unreadable.end());
  picked.insert(picked.end(), more.picked.begin(), more.picked.end());
}

InputContents scan_contents(const Job& job, std::span<const std::filesystem::path> inputs) {
  const std::vector<Step> steps = job.config.active_steps();
  const std::optional<io::EventPick>& pick = job.filter.pick;
  InputContents found;
  for (const std::filesystem::path& path : inputs) {
    try {
      const auto reader = job.open(path);
      const LumiScan scan = LumiScan::of(*reader, job.filter);
      found.sections.add(scan.sections);
      if (pick) std::ranges::copy(pick->found_in(*reader), std::back_inserter(found.picked));
      for (const io::SectionRange& range : scan.taken) {
        if (found.input.empty()) found.input = path.string();
        for (const Step& step : steps) {
          if (!contains(found.steps, step.name) && reader->has_bytes(step.detector, range.events))
            found.steps.push_back(step.name);
        }
      }
    } catch (const InputError&) {
      found.unreadable.push_back(path.string());
    }
    if (!pick && !found.input.empty() && steps_without_data(job.config, found).empty()) break;
  }
  return found;
}

void expect_work(const Job& job, const InputContents& contents, io::Shard shard) {
  const std::vector<io::RunLumi>& sections = contents.sections.list();
  if (sections.empty() || meets_unreadable(job, contents, shard)) return;
  const std::string unreadable = contents.unreadable.empty() ? ""
                                                             : ". These inputs cannot be read, and were not checked: " +
                                                                   list_changes(contents.unreadable);
  if (contents.input.empty()) {
    std::set<std::uint32_t> runs;
    for (const io::RunLumi at : sections) runs.insert(at.run);
    throw InputError(
        fmt::format("no event of the inputs passes {}. Their runs are {}, and their lumi sections go from "
                    "{}:{} to {}:{}{}",
                    !job.filter.pick       ? "the lumi mask"
                    : job.filter.lumi_mask ? "both --pick and the lumi mask"
                                           : "--pick",
                    ranges_of(runs), sections.front().run, sections.front().lumi, sections.back().run,
                    sections.back().lumi, unreadable));
  }
  const std::vector<Step> without_data = steps_without_data(job.config, contents);
  if (without_data.empty()) return;
  std::vector<std::string_view> detectors;
  for (const Step& step : without_data) add_new(detectors, {daq::name(step.detector)});
  throw InputError(fmt::format(
      "no input has a fragment that the {} step can decode, so that step would give no results. {} has {}. "
      "Choose other --steps, or name the FEDs of that detector with --assign {}=IDS. For a raw file, import again with "
      "that flag{}",
      fmt::join(detectors, " or "), contents.input, feds_in(*job.open(contents.input)), detectors.back(), unreadable));
}

}  // namespace fedreco
