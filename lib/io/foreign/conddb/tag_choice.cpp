#include "io/foreign/conddb/tag_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::io::conddb {
namespace {

using Databases = std::vector<std::shared_ptr<const Database>>;

constexpr std::string_view no_tag = "-";
constexpr const char* no_snapshot = "9999-12-31 23:59:59.999999";

std::string record_key(std::string_view record, std::string_view label) {
  return label.empty() || label == "-" ? std::string(record) : fmt::format("{}:{}", record, label);
}

std::string first_few(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 8);
  if (shown == 0) return "none";
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "), shown < names.size() ? " and more" : "");
}

std::string snapshot_of(std::string_view text, const std::string& what) {
  if (lower_case(text) == "none") return no_snapshot;
  if (const auto time = sortable_time(trim(text))) return *time;
  throw InputError(fmt::format(
      "{} '{}' is not a time. Give --snapshot none, or a UTC time such as '2020-06-01 12:00:00'", what, text));
}

/// Also moves its file to the front. Without a name, the files must have exactly one global tag.
GlobalTag find_global_tag(Databases& databases, const Selection& selection) {
  std::map<std::string, std::pair<GlobalTag, Databases::iterator>> all;
  for (auto database = databases.begin(); database != databases.end(); ++database) {
    for (const GlobalTag& global : (*database)->global_tags()) all[global.name] = {global, database};
  }
  const auto found = selection.global_tag ? all.find(*selection.global_tag) : all.size() == 1 ? all.begin() : all.end();
  if (found == all.end()) {
    const auto names = std::views::keys(all);
    throw InputError(
        databases.back()->path(),
        fmt::format("{}. The global tags are: {}. Give one with --global-tag, or single tags with --tag RECORD=TAG. "
                    "'fedreco inspect' lists them",
                    selection.global_tag ? "there is no global tag " + *selection.global_tag : "no tag was chosen",
                    first_few({names.begin(), names.end()})));
  }
  const auto& [global, database] = found->second;
  std::rotate(databases.begin(), database, database + 1);
  return global;
}

template <class Range>
std::optional<ChosenTag> first_with(const Range& databases, std::string_view name) {
  for (const auto& database : databases) {
    if (const Tag* tag = database->find_tag(name)) return ChosenTag{database, *tag, "", no_snapshot};
  }
  return std::nullopt;
}

/// The names of the user's tags, by record.
std::map<std::string, std::string> parse_tags(const std::vector<std::string>& texts) {
  std::map<std::string, std::string> names;
  for (const std::string_view text : texts) {
    const std::size_t equals = text.find('=');
    const auto parts = split(text.substr(0, equals), ":");
    if (equals == std::string_view::npos || parts.size() > 2)
      throw InputError(fmt::format("--tag '{}': write RECORD=TAG or RECORD:LABEL=TAG", text));
    const std::string record = record_key(trim(parts.front()), parts.size() == 2 ? trim(parts.back()) : "");
    if (!names.emplace(record, trim(text.substr(equals + 1))).second)
      throw InputError(fmt::format("--tag names {} twice", record));
  }
  return names;
}

ChosenTag named_tag(const Databases& databases, const std::string& name) {
  if (auto chosen = first_with(std::views::reverse(databases), name)) return std::move(*chosen);
  throw InputError(databases.back()->path(),
                   fmt::format("there is no tag {}. The tags are: {}. 'fedreco inspect' lists them all", name,
                               first_few(members_of<std::string>(databases.back()->tags(), &Tag::name))));
}

/// From one key of a tag to another, both included.
Validity validity_of(const std::string& time_type, std::uint64_t first, std::uint64_t last) {
  // CMS counts from 1, so a tag that starts there holds from the very start, also for events without a time.
  if (first <= (time_type == "Lumi" ? RunLumi{1, 1}.packed() : 1)) first = 0;
  if (time_type == "Time") return {.first = {}, .times = {first, last}};
  if (time_type == "Lumi") return {RunLumi::unpacked(first), RunLumi::unpacked(last)};
  const auto run = [](std::uint64_t key) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(key, Validity::unbounded));
  };
  return {{run(first), 0}, {run(last), Validity::unbounded}};
}

}  // namespace

std::vector<Interval> ChosenTag::intervals() const {
  const auto refusal = [&](const std::string& cause) {
    return InputError(database->path(), fmt::format("tag {}: {}", tag.name, cause));
  };
  if (tag.time_type != "Run" && tag.time_type != "Lumi" && !is_by_time()) {
    throw refusal(fmt::format(
        "its time type is {}, so it does not say which events it is for. Name a tag by Run, Lumi or Time with --tag",
        tag.time_type));
  }
  const std::vector<Iov> rows = database->iovs(tag);
  std::map<std::uint64_t, std::string> hashes;
  for (const Iov& row : rows) {
    if (row.inserted <= snapshot) hashes[row.since] = row.hash;
  }
  if (hashes.empty() && !rows.empty()) {
    throw refusal(
        fmt::format("the snapshot {} leaves it empty, because its first row was inserted on {}. Give --snapshot none, "
                    "or a later time",
                    snapshot, std::ranges::min(rows, {}, &Iov::inserted).inserted));
  }
  std::vector<Interval> found;
  for (auto row = hashes.begin(); row != hashes.end() && row->first <= tag.end_of_validity;) {
    const auto next = std::find_if(row, hashes.end(), [&](const auto& other) { return other.second != row->second; });
    const std::uint64_t last =
        std::min(tag.end_of_validity, next == hashes.end() ? TimeRange::unbounded : next->first - 1);
    found.push_back({validity_of(tag.time_type, row->first, last), row->second});
    row = next;
  }
  return found;
}

std::map<std::string, ChosenTag> choose_tags(const Selection& selection) {
  Databases databases;
  for (const std::filesystem::path& file : selection.files) databases.push_back(std::make_shared<Database>(file));
  std::map<std::string, ChosenTag> chosen;
  const std::string given_snapshot = selection.snapshot ? snapshot_of(*selection.snapshot, "--snapshot") : "";
  const std::map<std::string, std::string> names = parse_tags(selection.tags);
  if (selection.global_tag || std::ranges::all_of(names, [](const auto& item) { return item.second == no_tag; })) {
    const GlobalTag global = find_global_tag(databases, selection);
    const std::string snapshot =
        selection.snapshot ? given_snapshot : snapshot_of(global.snapshot, "the snapshot of " + global.name);
    for (const auto& [record, label, name] : global.records) {
      if (const auto own = first_with(databases, name))
        chosen[record_key(record, label)] = {own->database, own->tag, global.name, snapshot};
    }
  }
  for (const auto& [record, name] : names) {
    if (name != no_tag) {
      chosen[record] = named_tag(databases, name);
      if (selection.snapshot) chosen[record].snapshot = given_snapshot;
    } else if (chosen.erase(record) == 0) {
      throw InputError(fmt::format("--tag {}={}: no global tag gives that record", record, no_tag));
    }
  }
  return chosen;
}

}  // namespace fedreco::io::conddb
