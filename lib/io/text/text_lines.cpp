#include "io/text/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace fedreco::io {

TextLines::TextLines(std::filesystem::path path, std::string_view text, std::size_t length_limit)
    : path_(std::move(path)), rest_(text), length_limit_(length_limit) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF")) {
    throw InputError(path_, "the text is UTF-16; save it as UTF-8");
  }
}

std::optional<std::string_view> TextLines::next() {
  if (rest_.empty()) return std::nullopt;
  ++number_;
  const std::string_view most = rest_.substr(0, length_limit_ + 1);
  const std::string_view line(most.begin(), std::ranges::find_if(most, [](char c) { return c == '\r' || c == '\n'; }));
  if (line.size() > length_limit_) fail(fmt::format("it is over the limit of {} characters", length_limit_));
  rest_.remove_prefix(line.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
  return line;
}

InputError TextLines::error(const std::string& cause) const {
  return {path_, fmt::format("line {}: {}", number_, cause)};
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

}  // namespace fedreco::io
