#pragma once

// Which rows of one event, in two files, are the same object.

#include <map>
#include <optional>

#include "commands/value_comparison.hpp"

namespace fedreco::io {

/// One event's rows of a collection in both files, with the columns that they share, in one order.
struct RowsInBoth {
  std::size_t count_a = 0;
  std::size_t count_b = 0;
  std::vector<ColumnBytes> a;
  std::vector<ColumnBytes> b;

  [[nodiscard]] std::optional<std::size_t> find(std::string_view column) const;
  [[nodiscard]] bool is_same(double tolerance) const;
};

/// For each row of the first file, that of the second or `unmatched`.
using Matches = std::vector<std::int64_t>;
inline constexpr std::int64_t unmatched = -2;

class EventMatching {
 public:
  EventMatching(const std::map<std::string, RowsInBoth>& collections, double tolerance);

  /// Nothing if the numbers of rows differ and the rows have no identity.
  [[nodiscard]] const std::optional<Matches>& of(const std::string& collection) const {
    return matches_.at(collection);
  }
  /// Whether the column holds row numbers of a collection that has been matched.
  [[nodiscard]] const Matches* referred_to(const std::string& collection, const std::string& column) const;

 private:
  [[nodiscard]] std::optional<Matches> match(const std::string& name, const RowsInBoth& rows) const;
  [[nodiscard]] const Matches* matched(const std::string& collection) const;

  const std::map<std::string, RowsInBoth>& collections_;
  std::map<std::string, std::optional<Matches>> matches_;
};

/// The second file's number for a row of the first. "None" stays none.
std::int64_t translated(std::int64_t row, const Matches& matches);

/// Such as " (detid 838861313)", or nothing.
std::string identity_text(const std::string& collection, const RowsInBoth& rows, bool is_of_a, std::size_t row);

}  // namespace fedreco::io
