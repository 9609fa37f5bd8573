#pragma once

// The header of a table: which line it is, and which field holds which column.

#include <cstdint>
#include <map>
#include <string>

#include "io/text/text_rows.hpp"

namespace fedreco::io {

struct NamedColumn {
  enum class Need : std::uint8_t {
    required,
    by_any_name,  ///< The column is required, but a header may give it a name that is not in `names`.
    optional,
    trailing_id,  ///< An optional last column. It may be only in the header, or only in the rows.
  };

  /// The accepted names, such as "ieta eta". Letter case and punctuation do not matter.
  std::string names;
  Need need = Need::required;
};

class ColumnNames {
 public:
  /// `columns` are in the order that they have in a table without a header. `rewrite` may edit the words of a header
  /// before they are looked up.
  explicit ColumnNames(std::vector<NamedColumn> columns, std::function<void(Fields&)> rewrite = {});

  /// Takes the line as the header if it names two columns, or all columns, or only the id and one value.
  void see(std::string_view line);

  /// The number of fields in the header, or 0 if there is no header.
  [[nodiscard]] std::size_t size() const { return header_.size(); }
  [[nodiscard]] std::string_view separators() const { return separators_; }
  /// How many times the header has that name.
  [[nodiscard]] std::size_t count(std::string_view name) const;
  /// The field that holds a column. It is past the end of any row if the header does not name the column.
  [[nodiscard]] std::size_t place_of(std::size_t column) const { return places_[column].value_or(SIZE_MAX); }
  /// The required columns that the header does not name.
  [[nodiscard]] std::vector<std::size_t> missing() const;
  /// Whether `name` is the header's only unknown name, and so stands for a missing column.
  [[nodiscard]] bool takes_as_value(std::string_view name) const;

  /// Cuts a row at the header's separator if that gives as many fields as the header has, and otherwise at its own.
  [[nodiscard]] Fields fields_of(std::string_view line) const;
  /// Puts the fields in the order of the columns. An optional column that is absent gets an empty field. Returns
  /// nothing if no header describes the row, and throws InputError if the header contradicts the row.
  [[nodiscard]] std::optional<TextRow> arranged(const TextRow& row) const;

 private:
  [[nodiscard]] bool fits_length(const TextRow& row) const;

  std::vector<NamedColumn> columns_;
  std::function<void(Fields&)> rewrite_;
  std::map<std::string, std::size_t> column_by_name_;
  std::vector<std::string> header_;
  std::string_view separators_;
  std::vector<std::optional<std::size_t>> places_;  ///< For each column, its place in the header.
  std::vector<std::size_t> unknown_;                ///< The places of the header's other names.
};

}  // namespace fedreco::io
