#include "io/text/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "core/text.hpp"

namespace fedreco::io {

TextLines::TextLines(std::filesystem::path path, std::string_view text, std::size_t length_limit)
    : path_(std::move(path)), rest_(text), length_limit_(length_limit) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
}

std::optional<std::string_view> TextLines::next() {
  if (rest_.empty()) return std::nullopt;
  ++number_;
  const std::string_view most = rest_.substr(0, length_limit_ + 1);
  const std::string_view line(most.begin(), std::ranges::find_if(most, [](char c) { return c == '\r' || c == '\n'; }));
  if (line.size() > length_limit_) fail(fmt::format("it is over the limit of {} characters", length_limit_));
  if (line.find('\0') != std::string_view::npos) fail("this is UTF-16 or binary data; save the file as UTF-8 text");
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
  return line;
}

bool TextLines::skip_title(const std::function<bool(std::string_view)>& starts_data) {
  for (std::string_view from_line = rest_; const auto line = next(); from_line = rest_) {
    if (!starts_data(*line)) continue;
    rest_ = from_line;
    --number_;
    return true;
  }
  return false;
}

InputError TextLines::error(const std::string& cause) const {
  return {path_, fmt::format("line {}: {}", number_, cause)};
}

std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  if (mark == std::string_view::npos) return line;
  // A spreadsheet writes these for a cell whose formula failed. As a comment, one would silently hide its row.
  for (const std::string_view error : {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.substr(mark).starts_with(error)) return line;
  }
  return line.substr(0, mark);
}

Fields split_fields(std::string_view line, std::string_view separators) {
  // A row of a Markdown table also has a bar at each end.
  if (const std::string_view row = trim(line); row.size() > 1 && row.starts_with('|') && row.ends_with('|'))
    line = row.substr(1, row.size() - 2);
  // A spreadsheet that holds each row in a single cell puts the whole line in quotes.
  if (line.starts_with('"') && line.find('"', 1) == line.size() - 1) line = trim(line, "\"");
  const bool keeps_empty = !contains(separators, ' ');
  Fields fields;
  bool is_quoted = false;
  for (std::size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') is_quoted = !is_quoted;
    if (i < line.size() && (is_quoted || !contains(separators, line[i]))) continue;
    if (keeps_empty || i > start) fields.push_back(trim(line.substr(start, i - start), " \t\"'"));
    start = i + 1;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

Fields split_fields(std::string_view line) {
  if (contains(line, ';') || contains(line, '|')) return split_fields(line, ";|");
  // The commas of "1,5 2,5" are decimal commas. Those of "1, 5", "1,5,2 x" and "1,5" separate fields.
  const auto has_separating_comma = [](std::string_view word) {
    return word.ends_with(',') || word.starts_with(',') || std::ranges::count(word, ',') > 1;
  };
  Fields words = split_fields(line, " \t");
  if (words.size() == 1 || std::ranges::any_of(words, has_separating_comma)) return split_fields(line, ",");
  return words;
}

}  // namespace fedreco::io
