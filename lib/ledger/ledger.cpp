#include "ledger/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/file/file_identity.hpp"
#include "io/store/format.hpp"
#include "ledger/import_status.hpp"
#include "ledger/output_status.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;
using State = InputStatus::State;

std::optional<io::Format> format_if_readable(const fs::path& path) {
  try {
    return io::format_of(io::h5::File::open(path));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

io::FolderListing list_outputs(const fs::path& folder, Stage stage) {
  return io::list_folder(folder, io::FolderContent::hdf5_files, [&](const fs::path& below) {
    return CampaignFolder::stage_of(below).value_or(stage) != stage;
  });
}

class Reader {
 public:
  explicit Reader(Stage stage) : stage_(stage), campaign_index_(stage) {}

  void add_file(const fs::path& path) { add(path, campaign_index_.find(path)); }

  void add_folder(const fs::path& folder) {
    const io::FolderListing listing = list_outputs(folder, stage_);
    std::map<fs::path, std::optional<ExpectedOutput>> outputs;
    for (const fs::path& below : listing.folders) outputs.merge(as_optional(campaign_index_.within(below)));
    for (const fs::path& file : listing.files) {
      const io::Format own = stage_ == Stage::run ? io::output_format : io::raw_format;
      if (!outputs.contains(file) && format_if_readable(file).value_or(own) == own)
        outputs[file] = campaign_index_.find(file);
    }
    for (fs::path parts : stage_ == Stage::run ? listing.checkpoints : io::Paths())
      outputs.try_emplace(parts.replace_extension());
    if (outputs.empty()) throw InputError(folder, "this folder has no output of 'fedreco run', finished or not");
    for (const auto& [path, expected] : outputs) {
      try {
        add(path, expected);
      } catch (const InputError& error) {
        ledger_.outputs.push_back(
            {.path = path, .inputs = {{path, path, io::key_of(path), State::failed, error.what()}}});
      }
    }
  }

  Ledger close(bool with_other_outputs) {
    for (const ExpectedOutput& expected :
         with_other_outputs ? CampaignIndex::other_outputs_of(expected_outputs_) : std::vector<ExpectedOutput>())
      ledger_.other_outputs.push_back(status(expected.path(), expected));
    exclude_overlaps();
    add_lineage_of_jobs(with_other_outputs);
    for (const OutputStatus& output : ledger_.outputs) ledger_.lineage.add(output.lineage);
    ledger_.compatibility = check_compatibility(ledger_.outputs);
    return std::move(ledger_);
  }

 private:
  static std::map<fs::path, std::optional<ExpectedOutput>> as_optional(
      const std::map<fs::path, ExpectedOutput>& expected_outputs) {
    return {expected_outputs.begin(), expected_outputs.end()};
  }

  OutputStatus status(const fs::path& path, const std::optional<ExpectedOutput>& expected) {
    std::string stamp = io::stamp_of(path);
    OutputStatus output = (stage_ == Stage::run ? status_of_output : status_of_raw_file)(path, expected);
    output.stamp = std::move(stamp);
    // A campaign has many outputs and few recipes.
    if (output.settings)
      output.settings = distinct_settings_.try_emplace(*output.settings, output.settings).first->second;
    return output;
  }

  void add(const fs::path& path, const std::optional<ExpectedOutput>& expected) {
    ledger_.outputs.push_back(status(path, expected));
    if (expected) expected_outputs_.insert(*expected);
  }

  /// What a folder's jobs have missed does not concern those who ask for the state of some of its outputs alone.
  void add_lineage_of_jobs(bool with_other_outputs) {
    std::map<fs::path, std::pair<const CampaignFolder*, std::size_t>> campaigns;
    for (const ExpectedOutput& expected : expected_outputs_) {
      auto& [campaign, count] = campaigns[expected.folder->path()];
      campaign = expected.folder;
      ++count;
    }
    for (const auto& [path, item] : campaigns) {
      const auto& [campaign, count] = item;
      const bool is_whole = count == campaign->expected_outputs().size();
      if (!is_whole && !with_other_outputs) continue;
      for (const auto& manifest : campaign->jobs()) ledger_.lineage.add(manifest->lineage);
    }
  }

  /// Of two outputs with the same events, a campaign's own one counts, or else the one of fewer inputs.
  void exclude_overlaps() {
    std::vector<OutputStatus>& outputs = ledger_.outputs;
    std::vector<std::size_t> order(outputs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(
        order, {}, [&](std::size_t i) { return std::pair(!outputs[i].is_in_campaign, outputs[i].inputs.size()); });
    std::multimap<std::string, const InputStatus*> counted;    // By identity.
    std::map<std::string, const InputStatus*> pending_by_key;  // By key: the inputs of members that are not finished.
    const auto find_same = [&](const InputStatus& input, bool is_in_campaign) -> const InputStatus* {
      if (!is_in_campaign && input.done > 0 && pending_by_key.contains(input.key)) return pending_by_key[input.key];
      const auto [first, end] = counted.equal_range(input.identity);
      const auto same = std::find_if(first, end, [&](const auto& other) { return share_events(input, *other.second); });
      return same == end ? nullptr : same->second;
    };
    std::vector<bool> overlaps(outputs.size());
    for (const std::size_t i : order) {
      const OutputStatus& output = outputs[i];
      for (auto input = output.inputs.begin(); input != output.inputs.end() && !overlaps[i]; ++input) {
        const InputStatus* same = find_same(*input, output.is_in_campaign);
        if (same == nullptr) continue;
        overlaps[i] = true;
        ledger_.overlaps.push_back(fmt::format("{} holds events of {} that belong to {}", output.path.string(),
                                               input->path.string(), same->output.string()));
      }
      for (const InputStatus& input : overlaps[i] ? std::span<const InputStatus>() : output.inputs) {
        if (!input.identity.empty()) counted.emplace(input.identity, &input);
        if (output.is_in_campaign && !output.is_finished) pending_by_key.emplace(input.key, &input);
      }
    }
    std::vector<OutputStatus> kept;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!overlaps[i]) kept.push_back(std::move(outputs[i]));
    }
    outputs = std::move(kept);
  }

  /// For two accounts of one input.
  static bool share_events(const InputStatus& one, const InputStatus& other) {
    const bool is_same_file = !one.sections.is_known() || !other.sections.is_known() || one.sections == other.sections;
    const bool have_events = one.done + one.given_up > 0 && other.done + other.given_up > 0;
    return is_same_file && have_events &&
           (one.started_sections.may_overlap(other.started_sections) || one.started_sections == other.started_sections);
  }

  Stage stage_;
  CampaignIndex campaign_index_;
  std::set<ExpectedOutput> expected_outputs_;
  std::map<ProcessingSettings, std::shared_ptr<const ProcessingSettings>> distinct_settings_;
  Ledger ledger_;
};

}  // namespace

std::vector<InputStatus> Ledger::inputs() const {
  std::set<std::string> done;
  for (const OutputStatus& output : outputs) {
    for (const InputStatus& input : output.inputs) {
      if (input.state == State::done && !input.key.empty()) done.insert(input.key);
    }
  }
  std::vector<InputStatus> all;
  std::set<std::string> listed;
  for (const OutputStatus& output : outputs) {
    for (const InputStatus& input : output.inputs) {
      const bool is_made_up_for = output.is_finished && input.state != State::done && done.contains(input.key);
      if (!is_made_up_for) all.push_back(input);
      listed.insert(input.key);
    }
  }
  for (const auto& [key, file] : lineage.missing()) {
    if (file.was_asked_for() && !listed.contains(key)) all.push_back(InputStatus::of(key, file));
  }
  return all;
}

Ledger::Lumis Ledger::lumis() const {
  Lumis lumis;
  std::set<io::RunLumi> started_sections;
  std::set<io::RunLumi> unfinished_sections;
  const auto hold_back = [&](const fs::path& file, const io::Sections& sections) {
    if (!sections.is_known()) lumis.unknown.push_back(file);
    unfinished_sections.insert(sections.list().begin(), sections.list().end());
  };
  // What the mask of one output left out of an input, another output may have.
  const std::vector<InputStatus> all = inputs();
  std::map<std::string, std::vector<const InputStatus*>> statuses;
  for (const InputStatus& input : all) {
    if (!input.identity.empty()) statuses[input.key + input.identity].push_back(&input);
  }
  for (const InputStatus& input : all) {
    started_sections.insert(input.started_sections.list().begin(), input.started_sections.list().end());
    io::Sections open = input.unfinished_sections.is_known() ? io::Sections() : input.unfinished_sections;
    for (const io::RunLumi at : input.unfinished_sections.list()) {
      const auto has_it_whole = [&](const InputStatus* other) {
        return other->started_sections.may_hold(at) && !other->unfinished_sections.may_hold(at);
      };
      if (std::ranges::none_of(statuses[input.key + input.identity], has_it_whole)) open.add(at);
    }
    hold_back(input.path, open);
  }
  io::Lineage beyond = lineage;
  for (const OutputStatus& other : other_outputs) {
    for (const InputStatus& input : other.inputs) beyond.add_missing(input.key, input.as_missing());
  }
  for (const auto& [key, file] : beyond.missing()) hold_back(file.path, file.sections);

  for (const io::RunLumi at : started_sections) {
    if (!unfinished_sections.contains(at)) lumis.whole.add(at);
  }
  lumis.incomplete = started_sections.size() - lumis.whole.list().size();
  std::ranges::sort(lumis.unknown);
  lumis.unknown.erase(std::ranges::unique(lumis.unknown).begin(), lumis.unknown.end());
  return lumis;
}

std::optional<std::string> Ledger::duplicates() const {
  std::vector<io::FileSections> files;
  for (const OutputStatus& output : outputs) files.push_back({output.path, output.ranges});
  return io::find_duplicates(files).warning(files);
}

bool Ledger::involves(const fs::path& file) const {
  const std::string key = io::key_of(file);
  const auto names_it = [&](const OutputStatus& output) {
    const auto is_it = [&](const fs::path& path) {
      return path.filename() == file.filename() && io::key_of(path) == key;
    };
    return is_it(output.path) || std::ranges::any_of(output.inputs, [&](const InputStatus& input) {
             return input.key == key || is_it(input.path);
           });
  };
  return lineage.has_source(key) || lineage.missing().contains(key) || std::ranges::any_of(outputs, names_it) ||
         std::ranges::any_of(other_outputs, names_it);
}

Stage stage_of(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) {
    const bool is_raw = format_if_readable(path) == io::raw_format || CampaignIndex(Stage::import).find(path);
    return is_raw ? Stage::import : Stage::run;
  }
  if (const auto stage = CampaignFolder::stage_of(path)) return *stage;
  if (!CampaignIndex(Stage::run).within(path).empty()) return Stage::run;
  const io::FolderListing listing =
      io::list_folder(path, io::FolderContent::hdf5_files, [](const fs::path&) { return false; });
  const auto has_stage = [&](Stage stage, const io::Format& format) {
    return std::ranges::any_of(listing.folders,
                               [&](const fs::path& below) { return CampaignFolder::stage_of(below) == stage; }) ||
           std::ranges::any_of(listing.files, [&](const fs::path& file) { return format_if_readable(file) == format; });
  };
  const bool has_outputs = !listing.checkpoints.empty() || has_stage(Stage::run, io::output_format);
  const bool is_import =
      !has_outputs && (has_stage(Stage::import, io::raw_format) || !CampaignIndex(Stage::import).within(path).empty());
  return is_import ? Stage::import : Stage::run;
}

Ledger read_ledger(Stage stage, const io::Paths& paths, bool with_other_outputs) {
  Reader reader(stage);
  for (const fs::path& path : paths) {
    fs::path named = path.has_filename() ? path : path.parent_path();
    if (named.extension() == ".parts") {
      reader.add_file(named.replace_extension());
    } else if (std::error_code ignored; fs::is_directory(path, ignored)) {
      reader.add_folder(path);
    } else {
      reader.add_file(path);
    }
  }
  return reader.close(with_other_outputs);
}

}  // namespace fedreco
