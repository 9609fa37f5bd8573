#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/column.hpp"

namespace fedreco {

/// A comparison with a number. A cut compares a column, as in `ecal/rechits.energy > 0.5`. A selection compares a
/// summary of an event's rows, as in `count(pixel/vertices) >= 2`.
class Criterion {
 public:
  enum class Summary : std::uint8_t { count, max, min, sum, none };
  enum class Relation : std::uint8_t { at_most, at_least, equal, unequal, less, greater };

  /// Both throw InputError, with the place in the text. The collection must be among `collections`.
  static Criterion parse_cut(const std::string& text, const std::vector<std::string>& collections);
  static Criterion parse_selection(const std::string& text, const std::vector<std::string>& collections);

  /// Throws InputError unless the collection has the column, with one value per row.
  [[nodiscard]] const ColumnBytes& column_in(const CollectionBytes& rows) const;
  /// Equal criteria give equal text.
  [[nodiscard]] std::string normal_text() const;
  /// Throws InputError, and quotes the text as the user wrote it.
  [[noreturn]] void refuse(const std::string& cause) const;

  Summary summary = Summary::none;
  std::string collection;
  std::string column;  ///< Empty for `count`.
  Relation relation = Relation::equal;
  double value = 0;

 private:
  class Parser;
  [[noreturn]] void refuse_at(std::size_t place, const std::string& cause) const;

  std::string kind_;
  std::string text_;
  std::size_t column_at_ = 0;
};

}  // namespace fedreco
