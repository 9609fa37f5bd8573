#include "io/text/text_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace fedreco::io {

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
  if (limits.is_whole && limits.least == 0 && limits.most == 1) {
    if (lower_case(text) == "true") return 1;
    if (lower_case(text) == "false") return 0;
  }
  const double value = parse_real(text).value_or(std::nan(""));
  // Spreadsheets round a long id to a form such as 8.39E+08, and 3.000 or 3,000 can mean three thousand.
  const bool may_be_thousands =
      (text.ends_with(".000") || text.ends_with(",000")) && value != 0 && value < 1000 && 1000 * value <= limits.most;
  const bool is_unclear =
      limits.is_whole && !std::isnan(value) && (may_be_thousands || text.find_first_of("eE") != std::string_view::npos);
  if (is_unclear || std::isnan(value) || value < limits.least || value > limits.most ||
      (limits.is_whole && value != std::floor(value))) {
    const int digits = limits.is_whole ? 10 : 7;
    fail(fmt::format("{} is {:?}, not a {}number from {:.{}g} to {:.{}g}{}", what, text.substr(0, 40),
                     limits.is_whole ? "whole " : "", limits.least, digits, limits.most, digits,
                     is_unclear ? "; write it with digits only" : ""));
  }
  return value;
}

double TextRow::number(std::size_t field, std::string_view what, Limits limits) const {
  if (field >= size() || fields[field].empty()) fail(fmt::format("{} is missing", what));
  return checked_number(fields[field], what, limits, failure());
}

int TextRow::whole(std::size_t field, std::string_view what, int least, int most) const {
  return static_cast<int>(number(field, what, {static_cast<double>(least), static_cast<double>(most), true}));
}

}  // namespace fedreco::io
