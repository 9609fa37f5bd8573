#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fedreco {

std::string_view trim(std::string_view text, std::string_view unwanted = " \t\r");
std::string lower_case(std::string_view text);

/// Cuts a flag's value or a similar string at each separator: "1, 2," gives "1", "2" and "". There is always at least
/// one piece. For a line of a user's table or list, use io::split_fields.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Returns nothing unless the whole text is a number that fits in T. The number is decimal unless a base is given.
template <class T, class... Base>
std::optional<T> parse_number(std::string_view text, Base... base) {
  T value{};
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, value, base...);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace fedreco
