#pragma once

// For tables whose columns are known by their place, unless a header names them.

#include <string>

#include "io/text/text_rows.hpp"

namespace fedreco::io {

struct NamedColumn {
  enum class Need : std::uint8_t {
    required,
    by_any_name,  ///< Required, and a header may call it what it likes.
    optional,
    trailing_id,  ///< Optional, and the header or the rows may have it alone.
  };

  std::string names;  ///< In lower case and without signs, with blanks between them.
  Need need = Need::required;
};

class ColumnNames {
 public:
  /// In the order that they have without a header.
  explicit ColumnNames(std::vector<NamedColumn> columns) : columns_(std::move(columns)) {}

  /// For each line that is no row. It is a header if it names two of the columns, or the id and one value.
  void see(const TextRow& line);
  [[nodiscard]] bool has(std::string_view name) const;
  /// Whether that name is the header's only unknown one, and stands for a column that it does not name.
  [[nodiscard]] bool takes_as_value(std::string_view name) const;
  [[nodiscard]] std::size_t size() const { return header_.size(); }

  /// A field for each column, empty for an optional one that is absent. Nothing if no header describes the row.
  /// Throws InputError if one does and contradicts it.
  [[nodiscard]] std::optional<TextRow> arranged(const TextRow& row) const;

 private:
  [[nodiscard]] std::vector<std::size_t> missing() const;
  [[nodiscard]] bool fits_length(const TextRow& row) const;

  std::vector<NamedColumn> columns_;
  std::vector<std::string> header_;
  std::vector<std::optional<std::size_t>> places_;  ///< By column.
  std::vector<std::size_t> unknown_;                ///< The places of the header's other names.
};

}  // namespace fedreco::io
