#pragma once

// A row of a table, and the numbers in its fields.

#include "core/table.hpp"
#include "io/text/text_lines.hpp"

namespace fedreco::io {

/// Reads a finite number with a decimal point or a decimal comma.
std::optional<double> parse_real(std::string_view text);

/// Takes the cause of a refusal, and throws an InputError that adds the place in the file.
using Fail = std::function<void(std::string)>;

/// Returns the number, or calls `fail` if it is not within the limits. A flag (0 or 1) may also be true or false.
double checked_number(std::string_view text, std::string_view what, Limits limits, const Fail& fail);

struct TextRow {
  const TextLines& lines;
  Fields fields;

  [[nodiscard]] std::size_t size() const { return fields.size(); }
  /// `number` and `whole` throw an InputError that names the line, and calls the field `what`.
  [[nodiscard]] double number(std::size_t field, std::string_view what, Limits limits) const;
  [[nodiscard]] int whole(std::size_t field, std::string_view what, int least, int most) const;
  [[noreturn]] void fail(const std::string& cause) const { lines.fail(cause); }
  [[nodiscard]] Fail failure() const {
    return [this](const std::string& cause) { fail(cause); };
  }
};

}  // namespace fedreco::io
