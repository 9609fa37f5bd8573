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

/// The places of the run, the lumi section and the event number among an id's three fields.
using IdOrder = std::array<std::size_t, 3>;
constexpr IdOrder usual_order{0, 1, 2};

EventId id_of(const Fields& fields, IdOrder order, std::string_view written, const Fail& fail) {
  const auto field = [&](std::size_t i) { return fields.size() == 3 ? trim(fields[order.at(i)]) : ""; };
  const auto run = parse_number<std::uint32_t>(field(0));
  const auto lumi = parse_number<std::uint32_t>(field(1));
  const auto event = parse_number<std::uint64_t>(field(2));
  if (run && lumi && event) return {{*run, *lumi}, *event};
  fail(fmt::format("{:?} is not an event's id: write RUN:LUMI:EVENT, with digits only", written.substr(0, 60)));
  return {};
}

/// A line is either a list of ids with colons, or one id in three columns.
void add_ids(std::string_view line, IdOrder order, std::vector<EventId>& ids, const Fail& fail) {
  const Fields fields = split_fields(line, id_separators);
  if (contains(line, ':')) {
    for (const std::string_view field : fields) ids.push_back(id_of(split(field, ":"), order, field, fail));
  } else if (!fields.empty()) {
    ids.push_back(id_of(fields, order, line, fail));
  }
}

/// Returns nothing unless the line is a header that names the three columns.
std::optional<IdOrder> order_in_header(std::string_view line) {
  std::string lower = lower_case(line);
  std::ranges::replace(lower, ':', ',');
  const bool has_spaces_only = lower.find_first_of(",;|\t") == std::string::npos;
  const Fields names = split_fields(trim(lower, "# "), has_spaces_only ? " " : ",;|\t");
  const auto place_of = [&](std::string_view start, std::string_view other) {
    const auto is_it = [&](std::string_view name) { return name.starts_with(start) || name.starts_with(other); };
    return static_cast<std::size_t>(std::ranges::find_if(names, is_it) - names.begin());
  };
  const IdOrder order{place_of("run", "run"), place_of("lumi", "ls"), place_of("event", "evt")};
  return names.size() == 3 && std::ranges::max(order) < 3 ? std::optional(order) : std::nullopt;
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
  IdOrder order = usual_order;
  const bool has_ids = lines.skip_title([&](std::string_view line) {
    order = order_in_header(line).value_or(order);
    return starts_ids(without_comment(line));
  });
  if (!has_ids) throw InputError(path, "this list names no event: write one RUN:LUMI:EVENT on each line");
  while (const auto line = lines.next())
    add_ids(trim(without_comment(*line)), order, ids, [&](const std::string& cause) { lines.fail(cause); });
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
      add_ids(argument, usual_order, ids, fail);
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
  add_ids(text, usual_order, ids,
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
