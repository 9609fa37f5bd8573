#include "ledger/import_account.hpp"

#include <algorithm>

#include "io/file/file_identity.hpp"
#include "io/foreign/import.hpp"
#include "io/store/raw_reader.hpp"

namespace fedreco {
namespace {

namespace fs = std::filesystem;
using State = InputAccount::State;

/// The ways in which jobs have wanted a member imported, the latest last.
std::vector<std::string> import_ids(const Member& member) {
  std::vector<std::string> ids;
  for (const CampaignFolder::Listing& listing : member.listings()) {
    std::erase(ids, listing.file->import_id);
    if (!listing.file->import_id.empty()) ids.push_back(listing.file->import_id);
  }
  return ids;
}

/// Whether its raw file is there, and was made as the latest job wants it. Mostly that needs no look inside.
bool is_current(const Member& member) {
  if (!fs::exists(member.path())) return false;
  const std::vector<std::string> ids = import_ids(member);
  if (ids.size() < 2) return true;
  try {
    const io::ImportRecord record = io::ImportRecord::of(io::h5::File::open(member.path()));
    return record.files.size() == 1 && import_id(record.files.front().bytes, record.settings) == ids.back();
  } catch (const InputError&) {
    return false;
  }
}

/// An outdated raw file names the same source as the one that is awaited, so that one needs a key of its own.
std::string key_of_awaited(const Member& member, const std::string& id) {
  return io::short_id(member.listings().back().file->input.native() + id);
}

InputAccount account_for_awaited(const fs::path& raw_file, const Member& member) {
  const fs::path& source = member.listings().back().file->input;
  const bool is_outdated = fs::exists(member.path());
  const std::vector<std::string> ids = import_ids(member);
  InputAccount input{source, raw_file,
                     is_outdated && !ids.empty() ? key_of_awaited(member, ids.back()) : io::key_of(source)};
  input.sections = io::Sections::named_by(source);
  if (is_outdated) input.note = "its raw file is outdated: the file's size or the import's settings have changed";
  if (const auto failure = member.failure()) {
    input.state = State::failed;
    input.error = failure->error;
    input.sections = failure->sections;
  }
  input.unfinished = input.sections;
  return input;
}

OutputAccount account_for_imported(const fs::path& raw_file) {
  const io::RawReader file(raw_file);
  std::vector<io::ImportRecord::File> sources = io::ImportRecord::of(file.file().file()).files;
  if (sources.empty()) sources.push_back({raw_file, 0, file.events(), "", ""});
  OutputAccount account{.path = raw_file, .is_finished = true, .lineage = file.lineage()};
  account.ranges = io::section_ranges(file.file());
  auto range = account.ranges.begin();
  std::size_t end = 0;
  for (const io::ImportRecord::File& source : sources) {
    InputAccount input{.path = source.path, .output = raw_file, .key = "", .state = State::done, .done = source.events};
    end += source.events;
    for (; source.events > 0 && range != account.ranges.end() && range->events.first < end; ++range) {
      input.begun.add(range->at);
      if (range->events.end() > end) break;
    }
    input.sections = input.begun;
    input.unfinished = {};
    account.inputs.push_back(std::move(input));
  }
  if (end != file.events()) throw InputError(raw_file, "its record of the imported files does not fit its events");
  return account;
}

/// For a member whose events a job does not get.
std::pair<std::string, io::MissingFile> as_missing(const Member& member) {
  const fs::path& source = member.listings().back().file->input;
  // A name saves opening the file.
  if (io::Sections named = io::Sections::named_by(source); named.is_known() && is_current(member))
    return {io::key_of(source), {source, io::MissingFile::Cause::not_given, std::move(named)}};
  const InputAccount input = account_for_raw_file(member.path(), member).inputs.front();
  return {input.key, input.as_missing()};
}

}  // namespace

OutputAccount account_for_raw_file(const fs::path& raw_file, const std::optional<Member>& member) {
  if (!member) return account_for_imported(raw_file);
  OutputAccount account{.path = raw_file, .inputs = {account_for_awaited(raw_file, *member)}};
  try {
    if (is_current(*member)) {
      OutputAccount imported = account_for_imported(raw_file);
      imported.inputs.front().key = io::key_of(member->listings().back().file->input);
      account = std::move(imported);
    }
  } catch (const InputError& error) {
    account.inputs.front().state = State::failed;
    account.inputs.front().error = error.what();
    account.inputs.front().note.clear();
  }
  account.is_member = true;
  return account;
}

io::Lineage lineage_of_imports(const io::Inputs& raw_files) {
  Membership membership(Stage::import);
  io::Lineage lineage;
  std::set<Member> given;
  for (const fs::path& path : raw_files.files) {
    const std::optional<Member> member = membership.find(path);
    if (!member || !given.insert(*member).second) continue;
    if (!is_current(*member)) {
      // One that is not there at all is a bad input of the job itself.
      const auto [key, file] = as_missing(*member);
      if (fs::exists(path)) lineage.add_missing(key, file);
      continue;
    }
    // It makes up for whatever an earlier job missed under this name.
    for (const CampaignFolder::Listing& listing : member->listings())
      lineage.add_source(io::key_of(listing.file->input));
    const std::vector<std::string> ids = import_ids(*member);
    for (const std::string& id : ids.size() > 1 ? ids : std::vector<std::string>())
      lineage.add_source(key_of_awaited(*member, id));
  }

  // The user means a file that is not there if it belongs in a folder that was named, or if all the others are given.
  std::set<Member> meant;
  for (const fs::path& folder : raw_files.folders) {
    for (const auto& [path, member] : membership.within(folder)) meant.insert(member);
  }
  std::vector<Member> absent = Membership::fellows_of(given);
  std::set<const CampaignFolder*> given_in_part;
  for (const Member& member : absent) {
    if (fs::exists(member.path())) given_in_part.insert(member.folder);
  }
  std::ranges::set_difference(meant, given, std::back_inserter(absent));
  for (const Member& member : std::set(absent.begin(), absent.end())) {
    auto [key, file] = as_missing(member);
    if (!meant.contains(member) && given_in_part.contains(member.folder))
      file.cause = io::MissingFile::Cause::not_given;
    lineage.add_missing(key, std::move(file));
  }
  return lineage;
}

}  // namespace fedreco
