#include "ledger/output_status.hpp"

#include <fmt/format.h>

#include "checkpoint/checkpoint.hpp"
#include "engine/block_results.hpp"
#include "ledger/outdated.hpp"
#include "plan/lumi_scan.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;
using State = InputStatus::State;

/// The events that a job took from an input. Returns nothing if that file was removed or replaced.
std::optional<LumiScan> scan_of_input(const fs::path& path, const InputRecord& input, const EventFilter::Text& filter) {
  try {
    const auto file = io::open_events(path);
    const bool was_opened = !input.content_id.empty();
    if (was_opened && (file->content_id() != input.content_id || file->events() != input.events)) return std::nullopt;
    return LumiScan::of(*file, EventFilter::of(filter), input.events_taken);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// The events that the job took are not counted yet.
InputStatus initial_status(const InputRecord& input, const fs::path& output) {
  return {
      .path = input.path,
      .output = output,
      .key = input.key,
      .state = input.error.empty() ? State::pending : State::failed,
      .error = input.error,
      .left_out = input.events - input.events_taken,
      .sections = input.sections,
      .unfinished_sections = input.error.empty() ? input.sections_left_out : input.sections,
      .identity = fmt::format("{} {} {}", input.content_id, input.events, fs::path(input.path).filename().string())};
}

/// Records of the first release have no lumi sections. The record of a file that could not be opened may also lack
/// them.
void look_up_sections(InputStatus& status, const std::optional<LumiScan>& scan) {
  if (!status.sections.is_known()) status.sections = scan ? scan->sections : io::Sections::named_by(status.path);
  if (status.unfinished_sections.is_known()) return;
  status.unfinished_sections = scan && status.error.empty() ? scan->sections_left_out : status.sections;
}

std::vector<bool> events_given_up(const io::EventFileReader& file) {
  const io::CollectionReader& events = file.collection(io::events_group);
  std::vector<bool> is_given_up(file.events());
  for (const io::h5::Dataset& column : events.columns()) {
    if (!column.info().name.starts_with(status_prefix)) continue;
    io::for_each_piece(file.events(), [&](io::EventRange range) {
      for (std::size_t event = range.first;
           const auto status : events.read<std::uint8_t>(column.info().name, range.first, range.end())) {
        if (status == static_cast<std::uint8_t>(StepStatus::failed)) is_given_up[event] = true;
        ++event;
      }
    });
  }
  return is_given_up;
}

std::size_t events_selected(const io::EventFileReader& file, io::EventRange events) {
  std::size_t count = 0;
  io::for_each_piece(events.count, [&](io::EventRange piece) {
    const std::size_t first = events.first + piece.first;
    count += std::ranges::count(
        file.collection(io::events_group).read<std::uint8_t>(selected_column, first, first + piece.count), 1);
  });
  return count;
}

OutputStatus status_of_finished(const fs::path& output, const JobRecord& record) {
  const io::EventFileReader file(io::h5::File::open(output));
  std::size_t events = 0;
  for (const InputRecord& input : record.inputs) events += input.error.empty() ? input.events_taken : 0;
  if (events != file.events()) {
    throw InputError(output, fmt::format("it has {} events, but its record of inputs lists {}", file.events(), events));
  }
  LumiScan scan = LumiScan::of(file);
  const std::vector<bool> is_given_up = events_given_up(file);
  OutputStatus status{.path = output, .is_finished = true, .lineage = record.lineage};
  auto range = scan.taken.begin();
  std::size_t event = 0;
  for (const InputRecord& stored : record.inputs) {
    InputStatus& input = status.inputs.emplace_back(initial_status(stored, output));
    if (!stored.key.empty()) status.lineage.add_source(stored.key);
    if (!input.unfinished_sections.is_known())
      look_up_sections(input, scan_of_input(stored.path, stored, record.filter));
    if (!stored.error.empty()) {
      input.failed = stored.events_taken;
      continue;
    }
    input.state = State::done;
    if (record.selects_events()) input.selected = events_selected(file, {event, stored.events_taken});
    for (const std::size_t end = event + stored.events_taken; event < end; ++event) {
      if (event == range->events.end()) ++range;
      ++(is_given_up[event] ? input.given_up : input.done);
      (is_given_up[event] ? input.unfinished_sections : input.started_sections).add(range->at);
    }
    input.failed = input.given_up;
    if (!input.sections.is_known() && input.unfinished_sections.is_known())
      (input.sections = input.started_sections).add(input.unfinished_sections);
  }
  status.settings = std::make_shared<const ProcessingSettings>(static_cast<const ProcessingSettings&>(record));
  status.conditions_points = std::move(scan.conditions_points);
  status.ranges = std::move(scan.taken);
  return status;
}

/// Finds which lumi sections the blocks cover completely. A block does not record which of its events were given up, so
/// a block with such events covers nothing.
void cover(InputStatus& input, const LumiScan& scan, std::span<const StoredBlock> blocks, bool counts_given_up) {
  for (const io::SectionRange& range : scan.taken) {
    const auto end_of = [](const StoredBlock& block) { return block.events.end(); };
    std::size_t covered = 0;
    for (auto block = std::ranges::upper_bound(blocks, range.events.first, {}, end_of);
         block != blocks.end() && block->events.first < range.events.end(); ++block) {
      input.started_sections.add(range.at);
      if (!counts_given_up || block->events_given_up > 0) continue;
      covered += std::min(block->events.end(), range.events.end()) - std::max(block->events.first, range.events.first);
    }
    if (covered < range.events.count) input.unfinished_sections.add(range.at);
  }
}

OutputStatus status_of_checkpoint(const fs::path& output, const Checkpoint& checkpoint,
                                  const std::vector<StoredBlock>& blocks, const std::string& failure) {
  const JobRecord& record = checkpoint.record;
  OutputStatus status{.path = output, .lineage = record.lineage};
  for (std::size_t i = 0; i < record.inputs.size(); ++i) {
    const InputRecord& stored = record.inputs[i];
    InputStatus& input = status.inputs.emplace_back(initial_status(stored, output));
    const std::optional<LumiScan> scan = scan_of_input(checkpoint.working_folder / stored.path, stored, record.filter);
    look_up_sections(input, scan);
    if (input.error.empty() && !failure.empty()) {
      input.state = State::failed;
      input.error = failure;
    }
    const std::span<const StoredBlock> own = std::ranges::equal_range(blocks, i, {}, &StoredBlock::input);
    if (record.selects_events()) input.selected = 0;
    for (const StoredBlock& block : own) {
      if (input.selected) *input.selected += block.events_selected;
      input.done += block.events.count - block.events_given_up;
      input.given_up += block.events_given_up;
    }
    input.failed = input.given_up;
    (input.error.empty() ? input.pending : input.failed) += stored.events_taken - input.done - input.given_up;
    if (scan) {
      cover(input, *scan, own, checkpoint.columns > 0);
      std::ranges::copy(scan->conditions_points, std::back_inserter(status.conditions_points));
    } else {
      input.unfinished_sections = input.sections;
    }
  }
  if (!blocks.empty())
    status.settings = std::make_shared<const ProcessingSettings>(static_cast<const ProcessingSettings&>(record));
  return status;
}

OutputStatus status_of_unstarted(const fs::path& output, const ExpectedOutput& expected, const std::string& failure) {
  const CampaignFolder::Listing& listing = expected.listings().back();
  const fs::path& path = listing.file->input;
  InputStatus input{path, output, io::key_of(path), failure.empty() ? State::pending : State::failed, failure};
  input.sections = io::Sections::named_by(path);
  OutputStatus status{.path = output};
  try {
    const auto file = io::open_events(path);
    input.failed = file->events();
    status.lineage = file->lineage();
    const LumiScan scan = LumiScan::of(*file, EventFilter::of(listing.manifest->settings.filter));
    input.failed = 0;
    (failure.empty() ? input.pending : input.failed) = scan.events_taken;
    input.left_out = file->events() - scan.events_taken;
    input.sections = scan.sections;
  } catch (const InputError& error) {
    input.state = State::failed;
    if (input.error.empty()) input.error = error.what();
  }
  input.unfinished_sections = input.sections;
  status.inputs = {std::move(input)};
  return status;
}

struct Work {
  JobRecord record;
  OutputStatus status;
};

/// The checkpoint and the finished file of an output, where they exist. The most recent comes first.
std::vector<Work> work_on(const fs::path& output, const std::string& failure) {
  const PartNames names(output);
  std::optional<Checkpoint> checkpoint;
  std::vector<StoredBlock> blocks;
  try {
    checkpoint = Checkpoint::read(names);
    if (checkpoint) blocks = checkpoint->committed(names).blocks;
  } catch (const std::runtime_error&) {
    // A job that has just finished removes its parts.
    if (!fs::exists(output)) throw;
    checkpoint.reset();
  }
  const std::optional<JobRecord> finished =
      fs::exists(output) ? std::optional(JobRecord::of_output(output)) : std::nullopt;
  std::vector<Work> work;
  // If a checkpoint differs from the finished output, a job with --force is replacing that output.
  if (checkpoint && (!finished || !checkpoint->record.job_changes(*finished).empty()))
    work.push_back({checkpoint->record, status_of_checkpoint(output, *checkpoint, blocks, failure)});
  if (finished) work.push_back({*finished, status_of_finished(output, *finished)});
  return work;
}

OutputStatus status_of_expected(const fs::path& output, const ExpectedOutput& expected) {
  std::string failure = expected.failure().value_or(FailureNotes::Failure{}).error;
  std::string note;
  try {
    for (Work& work : work_on(output, failure)) {
      const std::vector<std::string> changes = outdated_by(expected, work.record, work.status.conditions_points);
      if (changes.empty()) return std::move(work.status);
      note = "its output is outdated: " + list_changes(changes);
    }
  } catch (const InputError& error) {
    failure = error.what();
  }
  OutputStatus status = status_of_unstarted(output, expected, failure);
  status.inputs.front().note = note;
  return status;
}

}  // namespace

OutputStatus status_of_output(const fs::path& output, const std::optional<ExpectedOutput>& expected) {
  if (expected) {
    OutputStatus status = status_of_expected(output, *expected);
    status.is_in_campaign = true;
    // The folder's manifest has the current location of the input.
    status.inputs.front().key = io::key_of(expected->listings().back().file->input);
    if (status.is_finished) status.lineage.add_source(status.inputs.front().key);
    return status;
  }
  std::vector<Work> work = work_on(output, "");
  if (work.empty()) throw InputError(output, "there is no such output, and no valid checkpoint for it");
  return std::move(work.front().status);
}

}  // namespace fedreco
