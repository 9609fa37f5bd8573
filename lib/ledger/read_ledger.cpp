#include "io/file/file_identity.hpp"
#include "io/store/format.hpp"
#include "ledger/import_status.hpp"
#include "ledger/ledger.hpp"
#include "ledger/output_status.hpp"
#include "ledger/overlaps.hpp"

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

class LedgerReader {
 public:
  explicit LedgerReader(Stage stage) : stage_(stage), campaign_index_(stage) {}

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
      ledger_.other_outputs.push_back(status_of(expected.path(), expected));
    ledger_.overlaps = exclude_overlaps(ledger_.outputs);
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

  OutputStatus status_of(const fs::path& path, const std::optional<ExpectedOutput>& expected) {
    std::string stamp = io::stamp_of(path);
    OutputStatus output = (stage_ == Stage::run ? status_of_output : status_of_raw_file)(path, expected);
    output.stamp = std::move(stamp);
    // A campaign has many outputs but few distinct settings, so the outputs share them.
    if (output.settings)
      output.settings = distinct_settings_.try_emplace(*output.settings, output.settings).first->second;
    return output;
  }

  void add(const fs::path& path, const std::optional<ExpectedOutput>& expected) {
    ledger_.outputs.push_back(status_of(path, expected));
    if (expected) expected_outputs_.insert(*expected);
  }

  /// The files that a folder's jobs have missed are not added if the user asks about only some of its outputs.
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

  Stage stage_;
  CampaignIndex campaign_index_;
  std::set<ExpectedOutput> expected_outputs_;
  std::map<ProcessingSettings, std::shared_ptr<const ProcessingSettings>> distinct_settings_;
  Ledger ledger_;
};

}  // namespace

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
  LedgerReader reader(stage);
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
