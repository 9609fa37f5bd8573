#pragma once

// Finds the rows that stand for the same object in two files, for one event.

#include <map>
#include <optional>

#include "commands/value_comparison.hpp"
#include "detectors/catalogue.hpp"

namespace fedreco::io {

/// One event's rows of a collection in both files, with the columns that both files have, in the same order.
struct RowsInBoth {
  std::size_t count_a = 0;
  std::size_t count_b = 0;
  std::vector<ColumnBytes> a;
  std::vector<ColumnBytes> b;

  [[nodiscard]] std::optional<std::size_t> find(std::string_view column) const;
  [[nodiscard]] bool is_same(double tolerance) const;
};

/// Holds, for each row of the first file, its row in the second file or `unmatched`.
using Matches = std::vector<std::int64_t>;
inline constexpr std::int64_t unmatched = -2;

class EventMatching {
 public:
  EventMatching(const std::map<std::string, RowsInBoth>& collections, double tolerance);

  /// Returns nothing if the numbers of rows differ and no column identifies a row.
  [[nodiscard]] const std::optional<Matches>& of(const std::string& collection) const {
    return matches_.at(collection);
  }
  /// If the column holds row numbers of a matched collection, returns the matches of that collection. Otherwise null.
  [[nodiscard]] const Matches* referred_to(const std::string& collection, const std::string& column) const;

 private:
  [[nodiscard]] std::optional<Matches> match(const CollectionSpec& spec, const RowsInBoth& rows) const;
  [[nodiscard]] const Matches* matched(const std::string& collection) const;

  const std::map<std::string, RowsInBoth>& collections_;
  std::map<std::string, std::optional<Matches>> matches_;
};

/// Returns the second file's number for a row of the first file. A number that means "no row" stays as it is.
std::int64_t translated(std::int64_t row, const Matches& matches);

/// Returns a text such as " (detid 838861313)", or an empty text if no column identifies the row.
std::string identity_text(const std::string& collection, const RowsInBoth& rows, bool is_of_a, std::size_t row);

}  // namespace fedreco::io
