#include "io/store/conditions_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "io/file/input_file.hpp"
#include "io/store/format.hpp"

namespace fedreco::io {
namespace {

using Entries = std::span<const ConditionsEntry* const>;

constexpr std::size_t column_bytes_limit = std::size_t{256} << 20U;

/// A group for each of a year's beam spots would be slow to open. So this many or more entries of single numbers are
/// stored as a series: one group, with a row for each entry.
constexpr std::size_t least_series = 100;
constexpr std::size_t hash_digits = 40;

template <class AnyOrigin, class Visit>
void for_each_text(AnyOrigin& origin, Visit visit) {
  visit("global_tag", origin.global_tag);
  visit("tag", origin.tag);
  visit("hash", origin.hash);
}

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

Table row_of(const Table& table, std::size_t row) {
  Table one;
  for (const auto& [info, bytes] : table.columns()) {
    const Bytes own = Bytes(bytes).subspan(row * info.row_bytes(), info.row_bytes());
    one.add({info, {own.begin(), own.end()}});
  }
  return one;
}

void read_series(const h5::File& file, const std::string& group, const ConditionsEntry& common,
                 Conditions& conditions) {
  const auto values = std::make_shared<const Table>(common.load());
  const Table rows = read_table(file, group + "/entries");
  naming(common.place, [&] {
    const std::size_t count = rows.get<std::uint32_t>("first_run").size();
    for (const auto& [info, bytes] : values->columns()) {
      if (bytes.size() != count * info.row_bytes())
        throw InputError(fmt::format("column '{}' does not have a row for each of the {} entries", info.name, count));
    }
    const std::string_view hashes = as_text(bytes_of(rows.get<std::uint8_t>("hash", count * hash_digits)));
    for (std::size_t row = 0; row < count; ++row) {
      ConditionsEntry entry = common;
      const auto read = [&]<class T>(const char* name, T& number) { number = rows.get<T>(name, count)[row]; };
      for_each_end(entry.validity, read);
      for_each_time(entry.validity, read);
      entry.origin.hash = hashes.substr(row * hash_digits, hash_digits);
      entry.load = [values, row] { return row_of(*values, row); };
      entry.place += fmt::format(", row {}", row);
      conditions.add(std::move(entry));
    }
  });
}

void read_group(const h5::File& file, const std::string& group, std::string name, Conditions& conditions) {
  const h5::Attributes attributes = file.attributes(group);
  const auto number = [&](const char* key) { return h5::find_attribute<std::int64_t>(attributes, key); };
  const auto text = [&](const char* key) { return h5::find_attribute<std::string>(attributes, key).value_or(""); };
  ConditionsEntry entry{.name = std::move(name),
                        .validity = {},
                        .source = text("source"),
                        .builtin = number("builtin") == 1,
                        .load = [file, group] { return read_table(file, group); },
                        .place = fmt::format("{}: {}", file.path().string(), group),
                        .is_gap = number("no_payload") == 1};
  for_each_text(entry.origin, [&](const char* key, std::string& value) { value = text(key); });
  if (number("series") == 1) {
    read_series(file, group, entry, conditions);
    return;
  }
  for_each_end(entry.validity, [&](const char* key, std::uint32_t& end) {
    const std::int64_t value = number(key).value_or(-1);
    if (value < 0 || value > Validity::unbounded)
      throw InputError(entry.place, fmt::format("{} is missing or damaged", key));
    end = static_cast<std::uint32_t>(value);
  });
  for_each_time(entry.validity, [&](const char* key, std::uint64_t& time) { time = number(key).value_or(time); });
  conditions.add(std::move(entry));
}

bool has_same_values(const Table& one, const Table& other) {
  return std::ranges::is_permutation(one.columns(), other.columns(), [](const auto& a, const auto& b) {
    return a.info == b.info && a.bytes == b.bytes;
  });
}

/// How many of the first entries differ only in their validity, their values and their one hash.
std::size_t count_alike(Entries entries) {
  const auto differs = [&first = *entries.front()](const ConditionsEntry* entry) {
    return entry->origin.hash.size() != hash_digits || entry->name != first.name || entry->source != first.source ||
           entry->origin.tag != first.origin.tag || entry->origin.global_tag != first.origin.global_tag;
  };
  return std::ranges::find_if(entries, differs) - entries.begin();
}

class ConditionsWriter {
 public:
  ConditionsWriter(h5::File& file, int deflate_level) : file_(file), deflate_level_(deflate_level) {}

  /// Writes one group, and returns how many of the first entries it holds.
  std::size_t write_group(Entries entries) {
    const ConditionsEntry& entry = *entries.front();
    const std::string group = fmt::format("{}/{}", entry.name, groups_[entry.name]++);
    const Table table = entry.load();
    h5::Attributes attributes{{"source", entry.source}, {"builtin", entry.builtin ? 1 : 0}};
    for_each_text(entry.origin, [&](const char* key, const std::string& text) {
      if (!text.empty()) attributes[key] = text;
    });
    const auto is_scalar = [](const Table::Column& column) { return column.bytes.size() == column.info.type.size; };
    const std::size_t alike = std::ranges::all_of(table.columns(), is_scalar) ? count_alike(entries) : 1;
    if (alike >= least_series) {
      write_series(group, entries.first(alike), attributes);
      return alike;
    }
    write_entry(group, entry, table, attributes);
    return 1;
  }

 private:
  void write_table(const std::string& group, const Table& table) {
    for (const auto& [info, bytes] : table.columns())
      file_.create_dataset(group, info, bytes.size() / info.row_bytes(), {deflate_level_, false}).write(0, bytes);
  }

  void write_entry(const std::string& group, const ConditionsEntry& entry, const Table& table,
                   h5::Attributes attributes) {
    const std::string id = content_id_of(table);
    const auto [twin, is_new] = stored_.try_emplace(entry.name + id, group, &entry);
    // The id is too short to be trusted among thousands of tables.
    if (is_new || !has_same_values(table, twin->second.second->load())) {
      write_table(group, table);
    } else {
      for (const Table::Column& column : table.columns())
        file_.link_dataset(twin->second.first, column.info.name, group);
    }
    attributes["content_id"] = id;
    const auto note = [&](const char* key, std::uint64_t number) {
      attributes[key] = static_cast<std::int64_t>(number);
    };
    for_each_end(entry.validity, note);
    if (!entry.validity.times.is_any()) for_each_time(entry.validity, note);
    if (entry.is_gap) attributes["no_payload"] = 1;
    file_.set_attributes(group, attributes);
  }

  void write_series(const std::string& group, Entries entries, h5::Attributes attributes) {
    Table values;
    Table rows;
    for (const ConditionsEntry* entry : entries) {
      Table row;
      const auto add = [&](const char* name, auto number) { row.add_scalar(name, number); };
      for_each_end(entry->validity, add);
      for_each_time(entry->validity, add);
      row.add("hash", std::vector<std::uint8_t>(entry->origin.hash.begin(), entry->origin.hash.end()), "", hash_digits);
      rows.append(row);
      naming(entry->place, [&] { values.append(entry->load()); });
    }
    write_table(group, values);
    write_table(group + "/entries", rows);
    attributes.erase("hash");
    attributes["series"] = 1;
    file_.set_attributes(group, attributes);
  }

  h5::File& file_;
  int deflate_level_;
  std::map<std::string, int> groups_;
  std::map<std::string, std::pair<std::string, const ConditionsEntry*>> stored_;
};

/// A release that knows only version 1 would give such an entry to the wrong events, or ignore its table.
bool needs_version_2(const ConditionsEntry* entry) {
  return !entry->validity.times.is_any() || !entry->origin.tag.empty() || entry->is_gap;
}

}  // namespace

Conditions read_conditions(const std::filesystem::path& path) {
  const h5::File file = h5::File::open(path);
  expect_format(file, conditions_format);
  std::map<std::pair<std::string, std::uint32_t>, std::string> groups;
  for (const std::string& group : file.groups_with_datasets()) {
    if (group.ends_with("/entries")) continue;
    const std::size_t slash = group.rfind('/');
    const auto number = parse_number<std::uint32_t>(std::string_view(group).substr(slash + 1));
    if (slash == std::string::npos || !number) throw InputError(path, group + " is not a numbered entry of a table");
    groups[{group.substr(0, slash), *number}] = group;
  }
  Conditions conditions;
  conditions.path = path.string();
  for (const auto& [key, group] : groups) read_group(file, group, key.first, conditions);
  return conditions;
}

void write_conditions(const Conditions& conditions, const Destination& destination, int deflate_level) {
  const std::vector<const ConditionsEntry*> entries = conditions.visible();
  const PendingFile pending(destination);
  h5::File file = h5::File::create(pending.temporary(), pending.final_name());
  Format format = conditions_format;
  if (std::ranges::none_of(entries, needs_version_2)) format.version = 1;
  file.set_attributes("/", format_attributes(format));
  ConditionsWriter writer(file, deflate_level);
  for (Entries rest = entries; !rest.empty();) rest = rest.subspan(writer.write_group(rest));
  file.close();
  pending.publish();
}

}  // namespace fedreco::io
