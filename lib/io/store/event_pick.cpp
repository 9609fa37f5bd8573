#include "io/store/event_pick.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/lists.hpp"
#include "core/text.hpp"
#include "io/file/input_file.hpp"
#include "io/text/text_rows.hpp"

namespace fedreco::io {
namespace {

constexpr std::string_view id_separators = ",;|\t ";

/// How the ids of a list are written.
struct IdColumns {
  std::array<std::size_t, 3> places{0, 1, 2};  ///< Of the run, the lumi section and the event number.
  std::size_t count = 3;
  std::string_view separators = id_separators;
};

EventId id_of(const Fields& fields, const IdColumns& columns, std::string_view written, const Fail& fail) {
  const auto field = [&](std::size_t i) {
    return fields.size() <= columns.count && columns.places.at(i) < fields.size() ? fields[columns.places.at(i)] : "";
  };
  const auto run = parse_number<std::uint32_t>(field(0));
  const auto lumi = parse_number<std::uint32_t>(field(1));
  const auto event = parse_number<std::uint64_t>(field(2));
  if (run && lumi && event) return {{*run, *lumi}, *event};
  fail(fmt::format("{:?} is not an event's id: write RUN:LUMI:EVENT, with digits only", written.substr(0, 60)));
  return {};
}

/// A line is either a list of ids with colons, or one id in columns.
void add_ids(std::string_view line, const IdColumns& columns, std::vector<EventId>& ids, const Fail& fail) {
  const Fields fields = split_fields(line, id_separators);
  if (fields.empty()) return;
  if (!contains(fields.front(), ':')) {
    ids.push_back(id_of(split_fields(line, columns.separators), columns, line, fail));
    return;
  }
  for (const std::string_view field : fields)
    ids.push_back(id_of(split(field, ":"), columns.count == 3 ? columns : IdColumns(), field, fail));
}

/// Returns nothing unless the line is a header that names each of the three columns once.
std::optional<IdColumns> columns_in_header(std::string_view line) {
  constexpr std::string_view without_space = ",;|\t";
  std::string lower = lower_case(line);
  std::ranges::replace(lower, ':', ',');
  const bool has_spaces_only = lower.find_first_of(without_space) == std::string::npos;
  const Fields names = split_fields(trim(lower, "# "), has_spaces_only ? " " : without_space);
  const auto place_of = [&](std::string_view start, std::string_view other) {
    const auto is_it = [&](std::string_view name) { return name.starts_with(start) || name == other; };
    const auto place = static_cast<std::size_t>(std::ranges::find_if(names, is_it) - names.begin());
    return std::ranges::count_if(names, is_it) == 1 ? place : names.size();
  };
  const IdColumns columns{{place_of("run", "run"), place_of("lumi", "ls"), place_of("event", "evt")},
                          names.size(),
                          has_spaces_only || names.size() == 3 ? id_separators : without_space};
  return std::ranges::max(columns.places) < names.size() ? std::optional(columns) : std::nullopt;
}

/// A mistyped id must not pass for a title, so a line with a digit beside a colon counts as data.
bool starts_ids(std::string_view line) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto is_in_id = [&](char a, char b) { return (is_digit(a) && b == ':') || (a == ':' && is_digit(b)); };
  const Fields fields = split_fields(line, id_separators);
  const auto is_number = [](std::string_view field) { return parse_real(field).has_value(); };
  return (!fields.empty() && 2 * std::ranges::count_if(fields, is_number) > std::ssize(fields)) ||
         std::ranges::adjacent_find(line, is_in_id) != line.end();
}

void add_ids_of_file(const std::filesystem::path& path, std::vector<EventId>& ids) {
  const std::vector<std::byte> bytes = read_table_file(path);
  TextLines lines(path, as_text(bytes), table_file_bytes_limit);
  std::optional<IdColumns> header;
  const bool has_ids = lines.skip_title([&](std::string_view line) {
    // Below a header, a row may have more words than numbers.
    const bool has_digit = without_comment(line).find_first_of("0123456789") != std::string_view::npos;
    const std::optional<IdColumns> named = columns_in_header(line);
    if (starts_ids(without_comment(line)) || (header && has_digit && !named)) return true;
    if (named) header = named;
    return false;
  });
  if (!has_ids) throw InputError(path, "this list names no event: write one RUN:LUMI:EVENT on each line");
  while (const auto line = lines.next())
    add_ids(trim(without_comment(*line)), header.value_or(IdColumns()), ids,
            [&](const std::string& cause) { lines.fail(cause); });
}

}  // namespace

EventPick::EventPick(std::vector<EventId> ids) : ids_(std::move(ids)) {
  std::ranges::sort(ids_);
  ids_.erase(std::ranges::unique(ids_).begin(), ids_.end());
}

std::optional<EventPick> EventPick::of_arguments(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return std::nullopt;
  const Fail fail = [](const std::string& cause) { throw InputError("--pick: " + cause); };
  std::vector<EventId> ids;
  for (const std::string& argument : arguments) {
    if (argument.starts_with('@')) {
      add_ids_of_file(argument.substr(1), ids);
    } else if (contains(argument, ':')) {
      add_ids(argument, {}, ids, fail);
    } else {
      fail(fmt::format("{:?} is neither a list RUN:LUMI:EVENT,... nor @FILE", argument));
    }
  }
  return EventPick(std::move(ids));
}

std::vector<std::filesystem::path> EventPick::files_among(const std::vector<std::string>& arguments) {
  std::vector<std::filesystem::path> files;
  for (const std::string& argument : arguments) {
    if (argument.starts_with('@')) files.emplace_back(argument.substr(1));
  }
  return files;
}

std::optional<EventPick> EventPick::of_text(std::string_view text) {
  if (text.empty()) return std::nullopt;
  std::vector<EventId> ids;
  add_ids(text, {}, ids,
          [](const std::string& cause) { throw InputError("the record of picked events is damaged: " + cause); });
  return EventPick(std::move(ids));
}

bool EventPick::holds(const EventId& id) const { return std::ranges::binary_search(ids_, id); }

std::string EventPick::text() const { return fmt::format("{}", fmt::join(missing_from({}), ",")); }

std::vector<EventId> EventPick::found_in(const EventList& file) const {
  std::vector<EventId> found;
  for_each_id(file, {0, file.events()}, [&](std::size_t /*index*/, const EventId& id) {
    if (holds(id)) found.push_back(id);
  });
  return found;
}

std::vector<std::string> EventPick::missing_from(std::vector<EventId> found) const {
  std::ranges::sort(found);
  std::vector<std::string> missing;
  for (const EventId& id : ids_) {
    if (!std::ranges::binary_search(found, id)) missing.push_back(id.text());
  }
  return missing;
}

}  // namespace fedreco::io
