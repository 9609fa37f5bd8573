#include "io/text/text_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::io {
namespace {

void split_at_blanks(std::string_view line, std::vector<std::string_view>& fields) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  for (const auto* at = std::ranges::find_if_not(line, is_blank); at != line.end();) {
    const auto* end = std::find_if(at, line.end(), is_blank);
    fields.emplace_back(at, end);
    at = std::find_if_not(end, line.end(), is_blank);
  }
}

/// Commas that are not inside quotes.
std::vector<std::string_view> split_at_commas(std::string_view line) {
  std::vector<std::string_view> fields;
  bool quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') quoted = !quoted;
    if (i < line.size() && (quoted || line[i] != ',')) continue;
    fields.push_back(line.substr(start, i - start));
    start = i + 1;
  }
  return fields;
}

/// A comma between blank-separated fields is part of a number, unless it ends one.
void split_fields(std::string_view line, std::vector<std::string_view>& fields) {
  fields.clear();
  if (line.find(';') != std::string_view::npos || line.find('|') != std::string_view::npos) {
    fields = split(trim(line, " \t|"), ";|");
  } else {
    split_at_blanks(line, fields);
    const auto has_separator = [](std::string_view field) {
      return field.ends_with(',') || field.starts_with(',') || std::ranges::count(field, ',') > 1;
    };
    if (fields.size() == 1 || std::ranges::any_of(fields, has_separator)) fields = split_at_commas(line);
  }
  for (std::string_view& field : fields) field = trim(field, " \t\"'");
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

bool starts_like_a_number(std::string_view field) {
  field = trim(field, "+-.");
  return !field.empty() && field.front() >= '0' && field.front() <= '9';
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::optional<double> value = parse_number<double>(text);
  if (!value && text.find(',') != std::string_view::npos) {
    std::string with_point(text);
    std::ranges::replace(with_point, ',', '.');
    value = parse_number<double>(with_point);
  }
  return value && std::isfinite(*value) ? value : std::nullopt;
}

double checked_number(std::string_view text, std::string_view what, Limits limits, const Fail& fail) {
  // Spreadsheets round long ids to an exponent form, and 1,000 could be a thousand.
  const bool is_unclear =
      limits.is_whole && (text.find_first_of("eE") != std::string_view::npos || text.ends_with(",000"));
  const double value = parse_real(text).value_or(std::nan(""));
  if (is_unclear || std::isnan(value) || value < limits.least || value > limits.most ||
      (limits.is_whole && value != std::floor(value))) {
    fail(fmt::format("{} is {:?}, not a {}number from {:.10g} to {:.10g}", what, text.substr(0, 40),
                     limits.is_whole ? "whole " : "", limits.least, limits.most));
  }
  return value;
}

double TextRow::number(std::size_t field, std::string_view what, Limits limits) const {
  if (field >= size() || fields[field].empty()) fail(fmt::format("{} is missing", what));
  return checked_number(fields[field], what, limits, [this](const std::string& cause) { fail(cause); });
}

int TextRow::whole(std::size_t field, std::string_view what, int least, int most) const {
  return static_cast<int>(number(field, what, {static_cast<double>(least), static_cast<double>(most), true}));
}

void for_each_row(const std::filesystem::path& path, std::string_view text,
                  const std::function<void(const TextRow&)>& on_row,
                  const std::function<void(std::string_view, const TextRow&)>& on_other) {
  TextLines lines(path, text);
  TextRow row{lines, {}};
  bool has_rows = false;
  while (const auto line = lines.next()) {
    split_fields(without_comment(*line), row.fields);
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(row.fields, starts_like_a_number));
    const bool sets_a_value = has_rows && without_comment(*line).find('=') != std::string_view::npos;
    if ((numbers == 0 && !sets_a_value) || (!has_rows && 2 * numbers < row.size())) {
      const std::string_view bare = line->substr(std::min(line->find_first_not_of("# \t"), line->size()));
      split_fields(bare.substr(0, bare.find(" #")), row.fields);
      on_other(*line, row);
      continue;
    }
    has_rows = true;
    on_row(row);
  }
  if (!has_rows) throw InputError(path, "it has no row of numbers");
}

}  // namespace fedreco::io
