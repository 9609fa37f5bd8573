#pragma once

#include <string>

#include "core/column.hpp"

namespace fedreco::io {

/// One value of a column of any type.
struct Value {
  Bytes bytes;
  ValueType type;

  static Value in(const ColumnBytes& column, std::size_t row, std::size_t item = 0) {
    const ColumnInfo& info = column.info;
    return {column.bytes.subspan((row * info.width + item) * info.type.size, info.type.size), info.type};
  }

  [[nodiscard]] bool is_float() const { return type.kind == ValueType::Kind::floating_point; }
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] double real() const;
  [[nodiscard]] std::string text() const;
  /// Integers must have equal bits, and so must floats if the tolerance is 0.
  [[nodiscard]] bool is_same_as(const Value& other, double tolerance) const;
};

/// How one column differs between two files.
struct ColumnDifference {
  std::size_t values = 0;
  std::string first;  ///< The place of the first difference, and both values there.
  double largest = 0;
  double largest_share = 0;  ///< The largest difference relative to the larger of its two magnitudes.

  /// `place()` names where the values are.
  template <class Place>
  void add(const Value& a, const Value& b, Place place) {
    if (values++ == 0) first = place() + ": " + a.text() + " against " + b.text();
    add_size(a.real(), b.real());
  }

  [[nodiscard]] std::string text(std::size_t compared, const std::string& unit) const;

 private:
  void add_size(double a, double b);
};

}  // namespace fedreco::io
