#include "io/text/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/input_error.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "io/text/text_lines.hpp"
#include "io/text/text_rows.hpp"

namespace fedreco::io {
namespace {

/// Quotes protect separators. With ' ' as the separator, any run of blanks is one.
std::vector<std::string_view> fields_of(std::string_view line, char separator) {
  std::vector<std::string_view> fields;
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      if (line[i] == '"') quoted = !quoted;
      if (quoted || (line[i] != separator && (separator != ' ' || line[i] != '\t'))) continue;
    }
    if (separator != ' ' || i > start) fields.push_back(trim(line.substr(start, i - start), " \t\"'"));
    start = i + 1;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
  return plain;
}

struct Header {
  char separator = ',';
  std::vector<std::string> names;
  std::vector<std::string_view> missing;

  [[nodiscard]] std::size_t place_of(std::string_view name) const {
    return static_cast<std::size_t>(std::ranges::find(names, plain_name(name)) - names.begin());
  }
};

/// The reading of a line that finds most of the columns.
Header as_header(std::string_view line, std::span<const std::string_view> columns) {
  Header best;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    Header header{separator, {}, {}};
    for (const std::string_view field : fields_of(trim(line, "# "), separator))
      header.names.push_back(plain_name(field));
    for (const std::string_view column : columns) {
      if (header.place_of(column) == header.names.size()) header.missing.push_back(column);
    }
    if (separator == ',' || header.missing.size() < best.missing.size()) best = std::move(header);
  }
  return best;
}

std::optional<std::int64_t> whole_number(std::string_view text, const TextColumn& column) {
  if (column.least == 0 && column.most == 1) {
    if (lower_case(text) == "true") return 1;
    if (lower_case(text) == "false") return 0;
  }
  // Spreadsheets write 12 as 12.0 or 12.00. Three zeros could be a thousands group.
  for (const std::string_view zeros : {".0", ".00", ",0", ",00"}) {
    if (text.ends_with(zeros)) return parse_number<std::int64_t>(text.substr(0, text.size() - zeros.size()));
  }
  return parse_number<std::int64_t>(text.starts_with('+') ? text.substr(1) : text);
}

Header find_header(const std::filesystem::path& path, TextLines& lines, std::span<const std::string_view> columns) {
  constexpr int most_title_lines = 1000;
  std::vector<std::string_view> missing = as_header("", columns).missing;
  for (int i = 0; i < most_title_lines; ++i) {
    const auto line = lines.next();
    if (!line) break;
    Header header = as_header(*line, columns);
    if (header.missing.size() < missing.size()) missing = header.missing;
    if (!header.missing.empty()) continue;
    for (const std::string_view column : columns) {
      if (std::ranges::count(header.names, plain_name(column)) > 1) {
        lines.fail(fmt::format("column '{}' is there twice", column));
      }
    }
    return header;
  }
  throw InputError(path, fmt::format("no header line names the columns {}", fmt::join(missing, ", ")));
}

std::int64_t value_of(std::string_view field, const TextColumn& column, const TextLines& lines) {
  const auto value = whole_number(field, column);
  if (value && *value >= column.least && *value <= column.most) return *value;
  lines.fail(fmt::format("{} is {:?}, not a whole number from {} to {}", column.name, field.substr(0, 40), column.least,
                         column.most));
}

double value_of(std::string_view field, const RealColumn& column, const TextLines& lines) {
  if (column.is_whole) {
    const TextColumn whole{column.name, static_cast<std::int64_t>(column.least),
                           static_cast<std::int64_t>(column.most)};
    return static_cast<double>(value_of(field, whole, lines));
  }
  const auto value = parse_real(field);
  if (value && *value >= column.least && *value <= column.most) return *value;
  lines.fail(fmt::format("{} is {:?}, not a number from {:g} to {:g}", column.name, field.substr(0, 40), column.least,
                         column.most));
}

template <class Column, class Visit>
void read_rows(const std::filesystem::path& path, std::string_view text, std::span<const Column> columns, Visit visit) {
  const auto names = members_of<std::string_view>(columns, &Column::name);
  TextLines lines(path, text);
  const Header header = find_header(path, lines, names);
  std::vector<std::size_t> places;
  for (const std::string_view name : names) places.push_back(header.place_of(name));
  std::vector<decltype(Column::least)> values(columns.size());
  while (const auto line = lines.next()) {
    const auto fields = fields_of(without_comment(*line), header.separator);
    if (fields.empty()) continue;
    if (fields.size() > header.names.size()) {
      lines.fail(fmt::format("it has {} fields, and the header {}", fields.size(), header.names.size()));
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string_view field = places[i] < fields.size() ? fields[places[i]] : "";
      if (field.empty()) lines.fail(fmt::format("{} is missing", names[i]));
      values[i] = value_of(field, columns[i], lines);
    }
    visit(values, lines);
  }
}

}  // namespace

void read_text_table(const std::filesystem::path& path, std::string_view text, std::span<const TextColumn> columns,
                     const std::function<void(std::span<const std::int64_t>)>& visit) {
  read_rows(path, text, columns, [&](std::span<const std::int64_t> row, const TextLines&) { visit(row); });
}

void read_real_table(const std::filesystem::path& path, std::string_view text, std::span<const RealColumn> columns,
                     const std::function<void(std::span<const double>)>& visit) {
  read_rows(path, text, columns, [&](std::span<const double> row, const TextLines& lines) {
    try {
      visit(row);
    } catch (const InputError& error) {
      lines.fail(error.what());
    }
  });
}

}  // namespace fedreco::io
