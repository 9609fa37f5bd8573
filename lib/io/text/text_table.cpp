#include "io/text/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace fedreco::io {
namespace {

bool starts_like_a_number(std::string_view field) {
  field = trim(field, "+-.");
  return !field.empty() && field.front() >= '0' && field.front() <= '9';
}

}  // namespace

void for_each_row(const std::filesystem::path& path, std::string_view text, ColumnNames& header,
                  const std::function<void(const TextRow&)>& on_row,
                  const std::function<void(std::string_view, const TextRow&)>& on_words) {
  TextLines lines(path, text);
  const auto read_words = [&](std::string_view line) {
    std::string_view words = line.substr(std::min(line.find_first_not_of("# \t"), line.size()));
    words = words.substr(0, words.find(" #"));
    header.see(words);
    if (on_words) on_words(line, {lines, split_fields(words)});
  };
  // A title may hold numbers too, such as a year. In the first row, at least half of the fields are numbers.
  const bool has_rows = lines.skip_title([&](std::string_view line) {
    const Fields fields = header.fields_of(without_comment(line));
    const bool is_row =
        !fields.empty() && 2 * std::ranges::count_if(fields, starts_like_a_number) >= std::ssize(fields);
    if (!is_row) read_words(line);
    return is_row;
  });
  if (!has_rows) throw InputError(path, "it has no row of numbers");
  while (const auto line = lines.next()) {
    const std::string_view content = without_comment(*line);
    const TextRow row{lines, header.fields_of(content)};
    // "EE= none" has no number, but it is a bad row and must not pass for a remark.
    if (std::ranges::any_of(row.fields, starts_like_a_number) || content.find('=') != std::string_view::npos) {
      on_row(row);
    } else {
      read_words(*line);
    }
  }
}

void read_text_table(const std::filesystem::path& path, std::string_view text, std::span<const TextColumn> columns,
                     const std::function<void(std::span<const double>)>& visit) {
  using Need = NamedColumn::Need;
  std::vector<NamedColumn> names;
  for (const TextColumn& column : columns)
    names.push_back({std::string(column.name), column.is_optional ? Need::optional : Need::required});
  ColumnNames header(std::move(names));
  TextLines lines(path, text);
  const bool has_header = lines.skip_title([&](std::string_view line) {
    header.see(trim(line, "# "));
    return header.missing().empty();
  });
  if (!has_header) {
    std::vector<std::string_view> missing;
    for (const std::size_t column : header.missing()) missing.push_back(columns[column].name);
    throw InputError(path, fmt::format("no header line names the columns {}", fmt::join(missing, ", ")));
  }
  lines.next();
  for (const TextColumn& column : columns) {
    if (header.count(column.name) > 1) lines.fail(fmt::format("column '{}' is there twice", column.name));
  }
  std::vector<double> values(columns.size());
  while (const auto line = lines.next()) {
    const TextRow row{lines, split_fields(without_comment(*line), header.separators())};
    if (row.fields.empty()) continue;
    if (row.size() > header.size())
      row.fail(fmt::format("it has {} fields, and the header {}", row.size(), header.size()));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto& [name, least, most, is_whole, is_optional] = columns[i];
      values[i] = is_optional && header.count(name) == 0
                      ? std::nan("")
                      : row.number(header.place_of(i), name, {least, most, is_whole});
    }
    try {
      visit(values);
    } catch (const InputError& error) {
      row.fail(error.what());
    }
  }
}

}  // namespace fedreco::io
