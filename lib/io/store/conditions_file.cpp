#include "io/store/conditions_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "io/file/checksums.hpp"
#include "io/store/format.hpp"

namespace fedreco::io {
namespace {

constexpr std::size_t column_bytes_limit = std::size_t{256} << 20U;

Table read_table(const h5::File& file, const std::string& group) {
  Table table;
  for (const std::string& name : file.members(group).datasets) {
    const h5::Dataset dataset = file.open_dataset(group, name);
    if (dataset.rows() > column_bytes_limit / dataset.info().row_bytes()) {
      throw InputError(file.path(),
                       fmt::format("{}/{} is over the limit of {} MiB", group, name, column_bytes_limit >> 20U));
    }
    Table::Column column{dataset.info(), std::vector<std::byte>(dataset.rows() * dataset.info().row_bytes())};
    dataset.read(0, column.bytes);
    table.add(std::move(column));
  }
  return table;
}

std::string content_id_of(const Table& table) {
  ContentId id;
  for (const Table::Column& column : table.columns()) id.add(column.info.name, column.bytes);
  return id.text();
}

ConditionsEntry read_entry(const h5::File& file, const std::string& group, std::string name) {
  const h5::Attributes attributes = file.attributes(group);
  ConditionsEntry entry{.name = std::move(name),
                        .validity = {},
                        .source = h5::find_attribute<std::string>(attributes, "source").value_or(""),
                        .builtin = h5::find_attribute<std::int64_t>(attributes, "builtin") == 1,
                        .load = [file, group] { return read_table(file, group); },
                        .place = fmt::format("{}: {}", file.path().string(), group)};
  for_each_end(entry.validity, [&](const char* key, std::uint32_t& end) {
    const std::int64_t value = h5::find_attribute<std::int64_t>(attributes, key).value_or(-1);
    if (value < 0 || value > Validity::unbounded)
      throw InputError(entry.place, fmt::format("{} is missing or damaged", key));
    end = static_cast<std::uint32_t>(value);
  });
  const std::int64_t first_time = h5::find_attribute<std::int64_t>(attributes, "first_time").value_or(0);
  if (first_time < 0 || first_time > Validity::unbounded) throw InputError(entry.place, "first_time is damaged");
  entry.first_time = static_cast<std::uint32_t>(first_time);
  return entry;
}

bool cover_together(std::vector<Validity> ranges, const Validity& whole) {
  std::ranges::sort(ranges, {}, &Validity::first);
  RunLumi next = whole.first;
  for (const Validity& range : ranges) {
    if (!range.covers(next)) continue;
    if (range.last >= whole.last) return true;
    next = range.last.lumi == Validity::unbounded ? RunLumi{range.last.run + 1, 0}
                                                  : RunLumi{range.last.run, range.last.lumi + 1};
  }
  return false;
}

}  // namespace

std::optional<Validity> Validity::overlap(const Validity& other) const {
  const Validity common{std::max(first, other.first), std::min(last, other.last)};
  return common.first <= common.last ? std::optional(common) : std::nullopt;
}

std::string Validity::text() const {
  const auto end = [](RunLumi at, std::uint32_t whole_run) {
    return at.lumi == whole_run ? std::to_string(at.run) : fmt::format("{}:{}", at.run, at.lumi);
  };
  return end(first, 0) + "-" + (last == Validity{}.last ? "" : end(last, unbounded));
}

Validity Validity::parse(std::string_view text) {
  const auto refuse = [&] {
    return InputError(
        fmt::format("--runs '{}': write A, A-B or A-, where each end is RUN or RUN:LUMI and A is first", text));
  };
  const auto end = [&](std::string_view piece, std::uint32_t whole_run) {
    const auto parts = split(piece, ":");
    const auto run = parse_number<std::uint32_t>(parts.front());
    const auto lumi = parts.size() == 1 ? whole_run : parse_number<std::uint32_t>(parts.back());
    if (parts.size() > 2 || !run || !lumi) throw refuse();
    return RunLumi{*run, *lumi};
  };
  const auto ends = split(text, "-");
  Validity validity{end(ends.front(), 0)};
  if (!ends.back().empty()) validity.last = end(ends.back(), unbounded);
  if (ends.size() > 2 || validity.last < validity.first) throw refuse();
  return validity;
}

const std::string& ConditionsEntry::content_id() const {
  if (known_content_id.empty()) known_content_id = content_id_of(load());
  return known_content_id;
}

ConditionsEntry ConditionsEntry::of_table(std::string name, Table table, std::string source, bool builtin) {
  std::string place = source;
  const auto shared = std::make_shared<const Table>(std::move(table));
  return {std::move(name), {}, std::move(source), builtin, [shared] { return *shared; }, std::move(place)};
}

Conditions Conditions::read(const std::filesystem::path& path) {
  const h5::File file = h5::File::open(path);
  expect_format(file, conditions_format);
  std::map<std::pair<std::string, std::uint32_t>, std::string> groups;
  for (const std::string& group : file.groups_with_datasets()) {
    const std::size_t slash = group.rfind('/');
    const auto number = parse_number<std::uint32_t>(std::string_view(group).substr(slash + 1));
    if (slash == std::string::npos || !number) throw InputError(path, group + " is not a numbered entry of a table");
    groups[{group.substr(0, slash), *number}] = group;
  }
  Conditions conditions{{}, path.string()};
  for (const auto& [key, group] : groups) conditions.entries.push_back(read_entry(file, group, key.first));
  return conditions;
}

void Conditions::write(const Destination& destination, int deflate_level) const {
  const PendingFile pending(destination);
  h5::File file = h5::File::create(pending.temporary(), pending.final_name());
  file.set_attributes("/", format_attributes(conditions_format));
  std::map<std::string, int> written;
  for (const ConditionsEntry& entry : entries) {
    if (is_hidden(entry)) continue;
    const std::string group = fmt::format("{}/{}", entry.name, written[entry.name]++);
    const Table table = entry.load();
    for (const auto& [info, bytes] : table.columns()) {
      file.create_dataset(group, info, bytes.size() / info.row_bytes(), {deflate_level, false}).write(0, bytes);
    }
    h5::Attributes attributes{
        {"source", entry.source}, {"builtin", entry.builtin ? 1 : 0}, {"content_id", content_id_of(table)}};
    for_each_end(entry.validity, [&](const char* key, std::uint32_t end) { attributes[key] = end; });
    if (entry.first_time != 0) attributes["first_time"] = entry.first_time;
    file.set_attributes(group, attributes);
  }
  file.close();
  pending.publish();
}

const ConditionsEntry* Conditions::holding_at(std::string_view name, RunLumi at, std::uint32_t seconds) const {
  const auto found = std::ranges::find_if(entries.rbegin(), entries.rend(), [&](const ConditionsEntry& entry) {
    return entry.name == name && entry.validity.covers(at) && entry.first_time <= seconds;
  });
  return found == entries.rend() ? nullptr : &*found;
}

bool Conditions::is_hidden(const ConditionsEntry& entry) const {
  std::vector<Validity> ranges;
  for (const ConditionsEntry& later : std::span(entries).subspan(&entry - entries.data() + 1)) {
    if (later.name == entry.name && later.first_time <= entry.first_time) ranges.push_back(later.validity);
  }
  return cover_together(ranges, entry.validity);
}

void Conditions::patch(std::string_view name, const Validity& range,
                       const std::function<std::vector<ConditionsEntry>(const ConditionsEntry*)>& patched) {
  std::vector<std::pair<const ConditionsEntry*, Validity>> pieces;
  for (const ConditionsEntry& earlier : entries) {
    const std::optional<Validity> common = earlier.name == name ? earlier.validity.overlap(range) : std::nullopt;
    if (common && !is_hidden(earlier)) pieces.emplace_back(&earlier, *common);
  }
  if (!cover_together(members_of<Validity>(pieces, &decltype(pieces)::value_type::second), range))
    pieces.emplace(pieces.begin(), nullptr, range);
  std::vector<ConditionsEntry> added;
  for (const auto& [earlier, validity] : pieces) {
    for (ConditionsEntry& entry : patched(earlier)) {
      entry.validity = validity;
      if (earlier != nullptr) entry.first_time = std::max(entry.first_time, earlier->first_time);
      added.push_back(std::move(entry));
    }
  }
  std::ranges::move(added, std::back_inserter(entries));
}

void Conditions::add(ConditionsEntry entry, const Validity& range) {
  entry.validity = range;
  entries.push_back(std::move(entry));
}

}  // namespace fedreco::io
