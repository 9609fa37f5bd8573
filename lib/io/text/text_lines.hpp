#pragma once

// Cuts text into lines and fields. Every table and list that a user gives is read through this file.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/input_error.hpp"

namespace fedreco::io {

/// The lines of a UTF-8 text, which may have any line ends and a byte-order mark.
class TextLines {
 public:
  TextLines(std::filesystem::path path, std::string_view text, std::size_t length_limit = 65536);

  std::optional<std::string_view> next();
  /// Skips the title, which is everything above the first line that `starts_data` accepts. The next call of `next`
  /// returns that line. The result is false if the text has no such line.
  bool skip_title(const std::function<bool(std::string_view)>& starts_data);

  /// The number of the line that was read last, counted from 1.
  [[nodiscard]] std::size_t number() const { return number_; }
  /// The error names the file and the line that was read last.
  [[nodiscard]] InputError error(const std::string& cause) const;
  [[noreturn]] void fail(const std::string& cause) const { throw error(cause); }

 private:
  std::filesystem::path path_;
  std::string_view rest_;
  std::size_t length_limit_;
  std::size_t number_ = 0;
};

/// The part of the line before a # comment.
std::string_view without_comment(std::string_view line);

using Fields = std::vector<std::string_view>;

/// Cuts a line at each of the `separators` that is not between double quotes. If a space is among them, several in a
/// row count as one. The fields lose the blanks and quotes around them, and empty fields at the end are dropped.
Fields split_fields(std::string_view line, std::string_view separators);
/// Cuts a line whose separator is not known: at semicolons or bars if it has any, otherwise at commas or blanks.
Fields split_fields(std::string_view line);

}  // namespace fedreco::io
