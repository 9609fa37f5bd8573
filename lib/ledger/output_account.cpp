#include "ledger/output_account.hpp"

#include <fmt/format.h>

#include "checkpoint/checkpoint.hpp"
#include "engine/block_results.hpp"
#include "io/store/raw_reader.hpp"
#include "ledger/outdated.hpp"
#include "plan/census.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;
using State = InputAccount::State;

/// The events that a job took of an input. Nothing if that file has gone, or is another one now.
std::optional<Census> census_of_input(const fs::path& path, const InputRecord& input, const std::string& mask) {
  try {
    const io::RawReader file(path);
    const bool was_opened = !input.content_id.empty();
    if (was_opened && (file.content_id() != input.content_id || file.events() != input.events)) return std::nullopt;
    return Census::of(file.file(), mask, input.events_taken);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// With none of the events that were taken counted yet.
InputAccount account_of(const InputRecord& input, const fs::path& output) {
  return {
      .path = input.path,
      .output = output,
      .key = input.key,
      .state = input.error.empty() ? State::pending : State::failed,
      .error = input.error,
      .left_out = input.events - input.events_taken,
      .sections = input.sections,
      .unfinished = input.error.empty() ? input.sections_left_out : input.sections,
      .identity = fmt::format("{} {} {}", input.content_id, input.events, fs::path(input.path).filename().string())};
}

/// A record of the first release has no sections, and one of a file that could not be opened may have none.
void look_up_sections(InputAccount& account, const std::optional<Census>& census) {
  if (!account.sections.is_known()) account.sections = census ? census->sections : io::Sections::named_by(account.path);
  if (account.unfinished.is_known()) return;
  account.unfinished = census && account.error.empty() ? census->sections_left_out : account.sections;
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

OutputAccount account_for_finished(const fs::path& output, const JobRecord& record) {
  const io::EventFileReader file(io::h5::File::open(output));
  std::size_t events = 0;
  for (const InputRecord& input : record.inputs) events += input.error.empty() ? input.events_taken : 0;
  if (events != file.events()) {
    throw InputError(output, fmt::format("it has {} events, and its inputs gave {}", file.events(), events));
  }
  Census census = Census::of(file);
  const std::vector<bool> is_given_up = events_given_up(file);
  OutputAccount account{.path = output, .is_finished = true, .lineage = record.lineage};
  auto range = census.taken.begin();
  std::size_t event = 0;
  for (const InputRecord& stored : record.inputs) {
    InputAccount& input = account.inputs.emplace_back(account_of(stored, output));
    if (!stored.key.empty()) account.lineage.add_source(stored.key);
    if (!input.unfinished.is_known()) look_up_sections(input, census_of_input(stored.path, stored, record.lumi_mask));
    if (!stored.error.empty()) {
      input.failed = stored.events_taken;
      continue;
    }
    input.state = State::done;
    for (const std::size_t end = event + stored.events_taken; event < end; ++event) {
      if (event == range->events.end()) ++range;
      ++(is_given_up[event] ? input.given_up : input.done);
      (is_given_up[event] ? input.unfinished : input.begun).add(range->at);
    }
    input.failed = input.given_up;
    if (!input.sections.is_known() && input.unfinished.is_known()) (input.sections = input.begun).add(input.unfinished);
  }
  account.recipe = std::make_shared<const Recipe>(static_cast<const Recipe&>(record));
  account.moments = std::move(census.moments);
  account.ranges = std::move(census.taken);
  return account;
}

/// Notes which sections the blocks cover whole. A block does not say which of its events were given up.
void cover(InputAccount& input, const Census& census, std::span<const StoredBlock> blocks, bool has_tallies) {
  for (const io::SectionRange& range : census.taken) {
    const auto end_of = [](const StoredBlock& block) { return block.events.end(); };
    std::size_t covered = 0;
    for (auto block = std::ranges::upper_bound(blocks, range.events.first, {}, end_of);
         block != blocks.end() && block->events.first < range.events.end(); ++block) {
      input.begun.add(range.at);
      if (!has_tallies || block->events_given_up > 0) continue;
      covered += std::min(block->events.end(), range.events.end()) - std::max(block->events.first, range.events.first);
    }
    if (covered < range.events.count) input.unfinished.add(range.at);
  }
}

OutputAccount account_for_checkpoint(const fs::path& output, const Checkpoint& checkpoint,
                                     const std::vector<StoredBlock>& blocks, const std::string& failure) {
  const JobRecord& record = checkpoint.record;
  OutputAccount account{.path = output, .lineage = record.lineage};
  for (std::size_t i = 0; i < record.inputs.size(); ++i) {
    const InputRecord& stored = record.inputs[i];
    InputAccount& input = account.inputs.emplace_back(account_of(stored, output));
    const std::optional<Census> census =
        census_of_input(checkpoint.working_folder / stored.path, stored, record.lumi_mask);
    look_up_sections(input, census);
    if (input.error.empty() && !failure.empty()) {
      input.state = State::failed;
      input.error = failure;
    }
    const std::span<const StoredBlock> own = std::ranges::equal_range(blocks, i, {}, &StoredBlock::input);
    for (const StoredBlock& block : own) {
      input.done += block.events.count - block.events_given_up;
      input.given_up += block.events_given_up;
    }
    input.failed = input.given_up;
    (input.error.empty() ? input.pending : input.failed) += stored.events_taken - input.done - input.given_up;
    if (census) {
      cover(input, *census, own, checkpoint.has_tallies);
      std::ranges::copy(census->moments, std::back_inserter(account.moments));
    } else {
      input.unfinished = input.sections;
    }
  }
  if (!blocks.empty()) account.recipe = std::make_shared<const Recipe>(static_cast<const Recipe&>(record));
  return account;
}

OutputAccount account_for_unstarted(const fs::path& output, const Member& member, const std::string& failure) {
  const CampaignFolder::Listing& listing = member.listings().back();
  const fs::path& path = listing.file->input;
  InputAccount input{path, output, io::key_of(path), failure.empty() ? State::pending : State::failed, failure};
  input.sections = io::Sections::named_by(path);
  OutputAccount account{.path = output};
  try {
    const io::RawReader file(path);
    input.failed = file.events();
    account.lineage = file.lineage();
    const Census census = Census::of(file.file(), listing.config->recipe.lumi_mask);
    input.failed = 0;
    (failure.empty() ? input.pending : input.failed) = census.events_taken;
    input.left_out = file.events() - census.events_taken;
    input.sections = census.sections;
  } catch (const InputError& error) {
    input.state = State::failed;
    if (input.error.empty()) input.error = error.what();
  }
  input.unfinished = input.sections;
  account.inputs = {std::move(input)};
  return account;
}

struct Work {
  JobRecord record;
  OutputAccount account;
};

/// What has been done towards an output, the most recent first.
std::vector<Work> work_on(const fs::path& output, const std::string& failure) {
  const PartNames names(output);
  std::optional<Checkpoint> checkpoint;
  std::vector<StoredBlock> blocks;
  try {
    checkpoint = Checkpoint::read(names);
    if (checkpoint) blocks = checkpoint->committed(names).blocks;
  } catch (const std::runtime_error&) {
    // A job that has just finished takes its parts away.
    if (!fs::exists(output)) throw;
    checkpoint.reset();
  }
  const std::optional<JobRecord> finished =
      fs::exists(output) ? std::optional(JobRecord::of_output(output)) : std::nullopt;
  std::vector<Work> work;
  // Beside an output, the checkpoint of another job is that of a job with --force.
  if (checkpoint && (!finished || !checkpoint->record.job_changes(*finished).empty()))
    work.push_back({checkpoint->record, account_for_checkpoint(output, *checkpoint, blocks, failure)});
  if (finished) work.push_back({*finished, account_for_finished(output, *finished)});
  return work;
}

OutputAccount account_for_member(const fs::path& output, const Member& member) {
  std::string failure = member.failure().value_or(FailureNotes::Failure{}).error;
  std::string note;
  try {
    for (Work& work : work_on(output, failure)) {
      const std::vector<std::string> changes = outdated_by(member, work.record, work.account.moments);
      if (changes.empty()) return std::move(work.account);
      note = "its output is outdated: " + list_changes(changes);
    }
  } catch (const InputError& error) {
    failure = error.what();
  }
  OutputAccount account = account_for_unstarted(output, member, failure);
  account.inputs.front().note = note;
  return account;
}

}  // namespace

OutputAccount account_for_output(const fs::path& output, const std::optional<Member>& member) {
  if (member) {
    OutputAccount account = account_for_member(output, *member);
    account.is_member = true;
    // The folder's list knows the input's present place.
    account.inputs.front().key = io::key_of(member->listings().back().file->input);
    if (account.is_finished) account.lineage.add_source(account.inputs.front().key);
    return account;
  }
  std::vector<Work> work = work_on(output, "");
  if (work.empty()) throw InputError(output, "there is no such output, and no sound checkpoint of one");
  return std::move(work.front().account);
}

}  // namespace fedreco
