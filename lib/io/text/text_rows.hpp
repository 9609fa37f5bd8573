#pragma once

// Tables that need no header, as CMS's calibration tools write them.

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "io/text/text_lines.hpp"

namespace fedreco::io {

/// A finite decimal number, with a point or a comma.
std::optional<double> parse_real(std::string_view text);

struct Limits {
  double least;
  double most;
  bool is_whole = false;
};

/// Throws, with the place in the file.
using Fail = std::function<void(std::string)>;

/// The number, or the cause of its refusal given to `fail`.
double checked_number(std::string_view text, std::string_view what, Limits limits, const Fail& fail);

struct TextRow {
  const TextLines& lines;
  std::vector<std::string_view> fields;

  [[nodiscard]] std::size_t size() const { return fields.size(); }
  /// These throw an InputError that names the line and `what` the field is.
  [[nodiscard]] double number(std::size_t field, std::string_view what, Limits limits) const;
  [[nodiscard]] int whole(std::size_t field, std::string_view what, int least, int most) const;
  [[noreturn]] void fail(const std::string& cause) const { lines.fail(cause); }
};

/// Fields are separated by blanks, commas, semicolons or bars, and may be quoted. Blank lines, comments, titles above
/// the first row and lines of words alone are passed to `on_other`, whole and as fields without a leading #. A text
/// without a row is refused.
void for_each_row(const std::filesystem::path& path, std::string_view text,
                  const std::function<void(const TextRow&)>& on_row,
                  const std::function<void(std::string_view, const TextRow&)>& on_other);

}  // namespace fedreco::io
