#include "core/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"

namespace fedreco {

const Table::Column& Table::find(std::string_view name, ValueType type) const {
  for (const Column& column : columns_) {
    if (column.info.name != name) continue;
    if (column.info.type != type) throw InputError(fmt::format("column '{}' has the wrong type", name));
    return column;
  }
  throw InputError(fmt::format("column '{}' is missing", name));
}

void Table::append(const Table& rows) {
  if (columns_.empty()) {
    columns_ = rows.columns_;
    return;
  }
  for (Column& column : columns_) append_bytes(column.bytes, rows.find(column.info.name, column.info.type).bytes);
}

std::size_t Table::bytes() const {
  std::size_t sum = 0;
  for (const Column& column : columns_) sum += column.bytes.size();
  return sum;
}

bool Table::has(std::string_view name) const {
  return std::ranges::any_of(columns_, [&](const Column& column) { return column.info.name == name; });
}

void Table::expect_count(std::string_view name, std::size_t found, std::size_t expected) {
  if (found != expected) throw InputError(fmt::format("column '{}' has {} values, not {}", name, found, expected));
}

}  // namespace fedreco
