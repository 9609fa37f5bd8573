#include "campaign/status.hpp"

#include <fmt/format.h>

#include "campaign/campaign_folder.hpp"
#include "campaign/checkpoint.hpp"
#include "io/format.hpp"
#include "io/raw_reader.hpp"

namespace fedreco::campaign {
namespace {

namespace fs = std::filesystem;
using State = InputStatus::State;

/// The events of a raw file that a job takes.
std::vector<io::SectionRange> taken_of(const io::RawReader& input, const io::LumiMask* mask, std::size_t most) {
  std::vector<io::SectionRange> taken;
  for (io::SectionRange range : io::section_ranges(input.file())) {
    if (most == 0 || (mask != nullptr && !mask->holds(range.at))) continue;
    range.events.count = std::min(range.events.count, most);
    most -= range.events.count;
    taken.push_back(range);
  }
  return taken;
}

class Accounts {
 public:
  explicit Accounts(const Warn& warn) : warn_(warn) {}

  /// Returns false if there is neither the output nor a checkpoint of it.
  bool add_output(const fs::path& output, const std::string& failure) {
    const PartNames names(output);
    std::optional<Checkpoint> checkpoint;
    std::vector<StoredBlock> blocks;
    try {
      checkpoint = Checkpoint::read(names);
      if (checkpoint) blocks = checkpoint->committed(names).blocks;
    } catch (const std::runtime_error&) {
      // A job that has just finished takes its parts away.
      if (!fs::exists(output)) throw;
    }
    if (fs::exists(output)) {
      const JobRecord record = JobRecord::of_output(output);
      // Unless a job with --force is replacing it.
      if (!checkpoint || checkpoint->record.changes(record).empty()) {
        add_finished(output, record);
        return true;
      }
    }
    if (checkpoint) add_unfinished(output, *checkpoint, blocks, failure);
    return checkpoint.has_value();
  }

  void add_unstarted(const fs::path& output, const CampaignFolder::Expected& expected, const std::string& failure) {
    InputStatus& input = start(expected.input.string(), output, failure);
    try {
      const io::RawReader file(expected.input);
      input.left_out = file.events();
      for (const io::SectionRange& range : taken_of(file, expected.mask.get(), file.events())) {
        (failure.empty() ? input.pending : input.failed) += range.events.count;
        input.left_out -= range.events.count;
        unfinished_.insert(range.at);
      }
    } catch (const InputError& error) {
      input.state = State::failed;
      input.failed = std::exchange(input.left_out, 0);
      if (input.error.empty()) input.error = error.what();
    }
  }

  Status close() {
    if (const auto warning = io::find_duplicates(finished_).warning(finished_)) warn_(*warning);
    status_.incomplete_lumis = std::erase_if(done_, [&](io::RunLumi at) { return unfinished_.contains(at); });
    status_.lumis = io::LumiMask::of(done_);
    return std::move(status_);
  }

 private:
  InputStatus& start(const std::string& path, const fs::path& output, const std::string& error) {
    InputStatus& input = status_.inputs.emplace_back();
    input.path = path;
    input.output = output.string();
    input.state = error.empty() ? State::pending : State::failed;
    input.error = error;
    return input;
  }

  static std::optional<io::LumiMask> mask_of(const JobRecord& record) {
    return record.lumi_mask.empty() ? std::nullopt : std::optional(io::LumiMask::parse(record.lumi_mask));
  }

  /// Notes which of an input's lumi sections these blocks cover, and which they do not.
  void note_sections(const fs::path& path, const InputRecord& input, const std::optional<io::LumiMask>& mask,
                     std::span<const StoredBlock> blocks) {
    if (input.events_taken == 0) return;
    try {
      for (const io::SectionRange& range : taken_of(io::RawReader(path), mask ? &*mask : nullptr, input.events_taken)) {
        const auto end_of = [](const StoredBlock& block) { return block.events.end(); };
        std::size_t covered = 0;
        for (auto block = std::ranges::upper_bound(blocks, range.events.first, {}, end_of);
             block != blocks.end() && block->events.first < range.events.end(); ++block) {
          covered +=
              std::min(block->events.end(), range.events.end()) - std::max(block->events.first, range.events.first);
        }
        if (covered > 0) done_.insert(range.at);
        if (covered < range.events.count) unfinished_.insert(range.at);
      }
    } catch (const InputError& error) {
      warn_(fmt::format("its lumi sections are not known: {}", error.what()));
    }
  }

  void add_finished(const fs::path& output, const JobRecord& record) {
    const io::EventFileReader file(io::h5::File::open(output));
    std::vector<io::SectionRange> sections = io::section_ranges(file);
    std::size_t events = 0;
    for (const InputRecord& input : record.inputs) events += input.error.empty() ? input.events_taken : 0;
    if (events != file.events()) {
      throw InputError(output, fmt::format("it has {} events, and its inputs gave {}", file.events(), events));
    }
    for (const io::SectionRange& range : sections) done_.insert(range.at);
    finished_.push_back({output, std::move(sections)});
    const auto mask = mask_of(record);
    for (const InputRecord& stored : record.inputs) {
      InputStatus& input = start(stored.path, output, stored.error);
      (stored.error.empty() ? input.done : input.failed) = stored.events_taken;
      input.left_out = stored.events - stored.events_taken;
      if (stored.error.empty()) input.state = State::done;
      if (!stored.error.empty()) note_sections(stored.path, stored, mask, {});
    }
  }

  void add_unfinished(const fs::path& output, const Checkpoint& checkpoint, const std::vector<StoredBlock>& blocks,
                      const std::string& failure) {
    const auto mask = mask_of(checkpoint.record);
    for (std::size_t i = 0; i < checkpoint.record.inputs.size(); ++i) {
      const InputRecord& stored = checkpoint.record.inputs[i];
      InputStatus& input = start(stored.path, output, stored.error.empty() ? failure : stored.error);
      const std::span<const StoredBlock> own = std::ranges::equal_range(blocks, i, {}, &StoredBlock::input);
      for (const StoredBlock& block : own) input.done += block.events.count;
      (input.error.empty() ? input.pending : input.failed) = stored.events_taken - input.done;
      input.left_out = stored.events - stored.events_taken;
      note_sections(checkpoint.working_folder / stored.path, stored, mask, own);
    }
  }

  const Warn& warn_;
  Status status_;
  std::set<io::RunLumi> done_;
  std::set<io::RunLumi> unfinished_;
  std::vector<io::FileSections> finished_;
};

bool is_of_another_format(const fs::path& path) {
  try {
    return io::format_of(io::h5::File::open(path)) != io::output_format;
  } catch (const InputError&) {
    return false;
  }
}

void account_for_folder(const fs::path& path, Accounts& accounts, const Warn& warn) {
  const CampaignFolder folder(path);
  const auto expected = folder.expected();
  std::set<fs::path> outputs = folder.known_outputs();
  for (const fs::directory_entry& file : fs::directory_iterator(path)) {
    if (file.path().extension() == ".h5" && !is_of_another_format(file.path())) outputs.insert(file.path());
  }
  if (outputs.empty()) throw InputError(path, "this folder has no output of 'fedreco run', finished or not");
  for (const fs::path& output : outputs) {
    std::string failure = folder.failure(output);
    const auto input = expected.find(output);
    try {
      if (accounts.add_output(output, failure)) continue;
    } catch (const InputError& error) {
      failure = error.what();
    }
    if (input != expected.end()) {
      accounts.add_unstarted(output, input->second, failure);
    } else {
      warn("not counted: " + (failure.empty() ? output.string() + ".parts has no sound job.json" : failure));
    }
  }
}

}  // namespace

Status status(const fs::path& path, const Warn& warn) {
  Accounts accounts(warn);
  const fs::path named = path.has_filename() ? path : path.parent_path();
  const fs::path output = named.extension() == ".parts" ? fs::path(named).replace_extension() : path;
  if (output == path && fs::is_directory(path)) {
    account_for_folder(path, accounts, warn);
  } else if (!accounts.add_output(output, CampaignFolder(output.parent_path()).failure(output))) {
    throw InputError(output, "there is no such output, and no sound checkpoint of one");
  }
  return accounts.close();
}

}  // namespace fedreco::campaign
