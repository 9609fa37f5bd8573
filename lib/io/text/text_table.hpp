#pragma once

// Reads tables as programs and spreadsheets save them. docs/conditions.md lists the forms that are accepted.

#include <span>

#include "io/text/column_names.hpp"

namespace fedreco::io {

/// The binary tables have two zero bytes in a row near their start. Text never has.
inline bool looks_binary(std::string_view content) {
  return content.substr(0, 64).find(std::string_view("\0\0", 2)) != std::string_view::npos;
}

/// Reads a table that need not have a header, as CMS's calibration tools write them. Each line that is not a row, such
/// as a title or a comment, is offered to `header` and then passed to `on_words`: once as it stands, and once as
/// fields without the leading #. Throws InputError if the text has no row.
void for_each_row(const std::filesystem::path& path, std::string_view text, ColumnNames& header,
                  const std::function<void(const TextRow&)>& on_row,
                  const std::function<void(std::string_view, const TextRow&)>& on_words = {});

struct TextColumn {
  std::string_view name;
  double least;
  double most;
  bool is_whole = true;
  bool is_optional = false;  ///< If the header does not name the column, its values are NaN.
};

/// Reads a table of numbers whose header must name the `columns`. Other columns are ignored. `visit` gets each
/// row's values in the order of `columns`. Every InputError names the file and the line, also one that `visit` throws.
void read_text_table(const std::filesystem::path& path, std::string_view text, std::span<const TextColumn> columns,
                     const std::function<void(std::span<const double>)>& visit);

}  // namespace fedreco::io
