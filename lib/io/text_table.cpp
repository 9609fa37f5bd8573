#include "io/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/input_error.hpp"
#include "core/table.hpp"
#include "core/text.hpp"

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

std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  if (mark == std::string_view::npos) return line;
  // A spreadsheet's failed cell must not make its row vanish.
  for (const std::string_view error : {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.substr(mark).starts_with(error)) return line;
  }
  return line.substr(0, mark);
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

class Lines {
 public:
  Lines(std::filesystem::path path, std::string_view text) : path_(std::move(path)), rest_(text) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
    if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF")) {
      throw InputError(path_, "the text is UTF-16; save it as UTF-8");
    }
  }

  std::optional<std::string_view> next() {
    if (rest_.empty()) return std::nullopt;
    ++number_;
    const std::string_view line = rest_.substr(0, rest_.substr(0, line_length_limit + 1).find_first_of("\r\n"));
    if (line.size() > line_length_limit) fail(fmt::format("it is over the limit of {} characters", line_length_limit));
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
    return line;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(path_, fmt::format("line {}: {}", number_, cause));
  }

 private:
  std::filesystem::path path_;
  std::string_view rest_;
  std::size_t number_ = 0;
};

Header find_header(const std::filesystem::path& path, Lines& lines, std::span<const std::string_view> columns) {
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

std::int64_t value_of(std::string_view field, const TextColumn& column, const Lines& lines) {
  const auto value = whole_number(field, column);
  if (value && *value >= column.least && *value <= column.most) return *value;
  lines.fail(fmt::format("{} is {:?}, not a whole number from {} to {}", column.name, field.substr(0, 40), column.least,
                         column.most));
}

double value_of(std::string_view field, const RealColumn& column, const Lines& lines) {
  if (column.is_whole) {
    const TextColumn whole{column.name, static_cast<std::int64_t>(column.least),
                           static_cast<std::int64_t>(column.most)};
    return static_cast<double>(value_of(field, whole, lines));
  }
  std::string text(field.starts_with('+') ? field.substr(1) : field);
  std::ranges::replace(text, ',', '.');
  const auto value = parse_number<double>(text);
  if (value && *value >= column.least && *value <= column.most) return *value;
  lines.fail(fmt::format("{} is {:?}, not a number from {:g} to {:g}", column.name, field.substr(0, 40), column.least,
                         column.most));
}

template <class Column, class Visit>
void read_rows(const std::filesystem::path& path, std::string_view text, std::span<const Column> columns, Visit visit) {
  const auto names = members_of<std::string_view>(columns, &Column::name);
  Lines lines(path, text);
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
  read_rows(path, text, columns, [&](std::span<const std::int64_t> row, const Lines&) { visit(row); });
}

void read_real_table(const std::filesystem::path& path, std::string_view text, std::span<const RealColumn> columns,
                     const std::function<void(std::span<const double>)>& visit) {
  read_rows(path, text, columns, [&](std::span<const double> row, const Lines& lines) {
    try {
      visit(row);
    } catch (const InputError& error) {
      lines.fail(error.what());
    }
  });
}

}  // namespace fedreco::io
