#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/column.hpp"

namespace fedreco {

/// The range of the values of a table, both ends included.
struct Limits {
  double least;
  double most;
  bool is_whole = false;
};

/// Named columns on the host. The conditions of every detector are stored in this form.
class Table {
 public:
  struct Column {
    ColumnInfo info;
    std::vector<std::byte> bytes;
  };

  void add(Column column) { columns_.push_back(std::move(column)); }

  template <class T>
  void add(const std::string& name, const std::vector<T>& values, const std::string& unit = "", std::size_t width = 1) {
    const Bytes bytes = bytes_of(values);
    ColumnInfo info{name, unit, ValueType::of<T>(), width};
    add({std::move(info), {bytes.begin(), bytes.end()}});
  }

  template <class T>
  void add_scalar(const std::string& name, T value, const std::string& unit = "") {
    add(name, std::vector<T>{value}, unit);
  }

  /// Adds the rows of a table with the same columns, or takes its columns if there are none yet. Throws InputError for
  /// other columns.
  void append(const Table& rows);

  /// Throws InputError if the column is missing or of another type.
  template <class T>
  [[nodiscard]] std::span<const T> get(std::string_view name) const {
    return values_in<T>(find(name, ValueType::of<T>()).bytes);
  }

  /// Also throws InputError if the column does not have `count` values.
  template <class T>
  [[nodiscard]] std::span<const T> get(std::string_view name, std::size_t count) const {
    const auto values = get<T>(name);
    expect_count(name, values.size(), count);
    return values;
  }

  /// A copy of what `get` returns.
  template <class T, class... Count>
  [[nodiscard]] std::vector<T> copy(std::string_view name, Count... count) const {
    const auto values = get<T>(name, count...);
    return {values.begin(), values.end()};
  }

  template <class T>
  [[nodiscard]] T scalar(std::string_view name) const {
    return get<T>(name, 1)[0];
  }

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

 private:
  [[nodiscard]] const Column& find(std::string_view name, ValueType type) const;
  static void expect_count(std::string_view name, std::size_t found, std::size_t expected);

  std::vector<Column> columns_;
};

/// One member of each row, as a column of the stored type.
template <class Stored, class Rows, class Row, class Member>
std::vector<Stored> members_of(const Rows& rows, Member Row::*member) {
  std::vector<Stored> values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(static_cast<Stored>(row.*member));
  return values;
}

/// Sets one member of each row from a column.
template <class Row, class Member, class Values>
void set_members(std::span<Row> rows, Member Row::*member, const Values& values) {
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*member = static_cast<Member>(values[i]);
}

}  // namespace fedreco
