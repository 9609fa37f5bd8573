#include "ledger/import_status.hpp"

#include <algorithm>

#include "io/file/file_identity.hpp"
#include "io/foreign/import.hpp"
#include "io/store/raw_reader.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;
using State = InputStatus::State;

/// The distinct import ids that jobs have listed for this raw file, from the oldest to the latest.
std::vector<std::string> import_ids(const ExpectedOutput& expected) {
  std::vector<std::string> ids;
  for (const CampaignFolder::Listing& listing : expected.listings()) {
    std::erase(ids, listing.file->import_id);
    if (!listing.file->import_id.empty()) ids.push_back(listing.file->import_id);
  }
  return ids;
}

/// Whether the raw file exists, and was made as the latest job asks. In most cases the file need not be opened.
bool is_current(const ExpectedOutput& expected) {
  if (!fs::exists(expected.path())) return false;
  const std::vector<std::string> ids = import_ids(expected);
  if (ids.size() < 2) return true;
  try {
    const io::ImportRecord record = io::ImportRecord::of(io::h5::File::open(expected.path()));
    return record.files.size() == 1 && import_id(record.files.front().bytes, record.settings) == ids.back();
  } catch (const InputError&) {
    return false;
  }
}

/// An outdated raw file has the same source as the pending import that will replace it, so that import needs its own
/// key.
std::string key_of_pending_import(const ExpectedOutput& expected, const std::string& id) {
  return io::short_id(expected.listings().back().file->input.native() + id);
}

InputStatus status_of_pending_import(const fs::path& raw_file, const ExpectedOutput& expected) {
  const fs::path& source = expected.listings().back().file->input;
  const bool is_outdated = fs::exists(expected.path());
  const std::vector<std::string> ids = import_ids(expected);
  InputStatus input{source, raw_file,
                    is_outdated && !ids.empty() ? key_of_pending_import(expected, ids.back()) : io::key_of(source)};
  input.sections = io::Sections::named_by(source);
  if (is_outdated) input.note = "its raw file is outdated: the file's size or the import's settings have changed";
  if (const auto failure = expected.failure()) {
    input.state = State::failed;
    input.error = failure->error;
    input.sections = failure->sections;
  }
  input.unfinished_sections = input.sections;
  return input;
}

OutputStatus status_of_imported(const fs::path& raw_file) {
  const io::RawReader file(raw_file);
  std::vector<io::ImportRecord::File> sources = io::ImportRecord::of(file.file().file()).files;
  if (sources.empty()) sources.push_back({raw_file, 0, file.events(), "", ""});
  OutputStatus status{.path = raw_file, .is_finished = true, .lineage = file.lineage()};
  status.ranges = io::section_ranges(file.file());
  auto range = status.ranges.begin();
  std::size_t end = 0;
  for (const io::ImportRecord::File& source : sources) {
    InputStatus input{.path = source.path, .output = raw_file, .key = "", .state = State::done, .done = source.events};
    end += source.events;
    for (; source.events > 0 && range != status.ranges.end() && range->events.first < end; ++range) {
      input.started_sections.add(range->at);
      if (range->events.end() > end) break;
    }
    input.sections = input.started_sections;
    input.unfinished_sections = {};
    status.inputs.push_back(std::move(input));
  }
  if (end != file.events())
    throw InputError(raw_file, "its record of the imported files does not match its number of events");
  return status;
}

/// Describes a raw file whose events the job does not get.
std::pair<std::string, io::MissingFile> as_missing(const ExpectedOutput& expected) {
  const fs::path& source = expected.listings().back().file->input;
  // If the name gives the lumi section, the file need not be opened.
  if (io::Sections named = io::Sections::named_by(source); named.is_known() && is_current(expected))
    return {io::key_of(source), {source, io::MissingFile::Cause::not_given, std::move(named)}};
  const InputStatus input = status_of_raw_file(expected.path(), expected).inputs.front();
  return {input.key, input.as_missing()};
}

}  // namespace

OutputStatus status_of_raw_file(const fs::path& raw_file, const std::optional<ExpectedOutput>& expected) {
  if (!expected) return status_of_imported(raw_file);
  OutputStatus status{.path = raw_file};
  try {
    if (is_current(*expected)) {
      status = status_of_imported(raw_file);
      status.inputs.front().key = io::key_of(expected->listings().back().file->input);
    } else {
      status.inputs = {status_of_pending_import(raw_file, *expected)};
    }
  } catch (const InputError& error) {
    InputStatus& input = status.inputs.emplace_back(status_of_pending_import(raw_file, *expected));
    input.state = State::failed;
    input.error = error.what();
    input.note.clear();
  }
  status.is_in_campaign = true;
  return status;
}

io::Lineage lineage_of_imports(const io::Inputs& raw_files) {
  CampaignIndex campaign_index(Stage::import);
  io::Lineage lineage;
  std::set<ExpectedOutput> given;
  for (const fs::path& path : raw_files.files) {
    const std::optional<ExpectedOutput> expected = campaign_index.find(path);
    if (!expected || !given.insert(*expected).second) continue;
    if (!is_current(*expected)) {
      // A raw file that does not exist is reported by the job itself, as a bad input.
      const auto [key, file] = as_missing(*expected);
      if (fs::exists(path)) lineage.add_missing(key, file);
      continue;
    }
    // This file replaces any file that an earlier job found missing under this name.
    for (const CampaignFolder::Listing& listing : expected->listings())
      lineage.add_source(io::key_of(listing.file->input));
    const std::vector<std::string> ids = import_ids(*expected);
    for (const std::string& id : ids.size() > 1 ? ids : std::vector<std::string>())
      lineage.add_source(key_of_pending_import(*expected, id));
  }

  // A missing file counts as asked for if it belongs in a folder that the user named, or if all other files of its
  // campaign were given.
  std::set<ExpectedOutput> meant;
  for (const fs::path& folder : raw_files.folders) {
    for (const auto& [path, expected] : campaign_index.within(folder)) meant.insert(expected);
  }
  std::vector<ExpectedOutput> absent = CampaignIndex::other_outputs_of(given);
  std::set<const CampaignFolder*> given_in_part;
  for (const ExpectedOutput& expected : absent) {
    if (fs::exists(expected.path())) given_in_part.insert(expected.folder);
  }
  std::ranges::set_difference(meant, given, std::back_inserter(absent));
  for (const ExpectedOutput& expected : std::set(absent.begin(), absent.end())) {
    auto [key, file] = as_missing(expected);
    if (!meant.contains(expected) && given_in_part.contains(expected.folder))
      file.cause = io::MissingFile::Cause::not_given;
    lineage.add_missing(key, std::move(file));
  }
  return lineage;
}

}  // namespace fedreco
