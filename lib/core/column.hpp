#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/bytes.hpp"

namespace fedreco {

struct ValueType {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating_point };
  Kind kind = Kind::unsigned_integer;
  std::size_t size = 1;

  bool operator==(const ValueType&) const = default;

  template <class T>
  static constexpr ValueType of() {
    static_assert(std::is_arithmetic_v<T>);
    if (std::is_floating_point_v<T>) return {Kind::floating_point, sizeof(T)};
    return {std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T)};
  }
};

struct ColumnInfo {
  std::string name;
  std::string unit;
  ValueType type;
  std::size_t width = 1;  ///< Values in a row.

  [[nodiscard]] std::size_t row_bytes() const { return type.size * width; }
  bool operator==(const ColumnInfo&) const = default;
};

/// A column as plain bytes, for code that copies, writes or compares columns of any type. It does not own the bytes.
struct ColumnBytes {
  ColumnInfo info;
  Bytes bytes;

  [[nodiscard]] std::size_t rows() const { return bytes.size() / info.row_bytes(); }
};

template <class Container>
ColumnBytes column_bytes(std::string name, const Container& values, std::string unit = "") {
  return {{std::move(name), std::move(unit), ValueType::of<typename Container::value_type>()}, bytes_of(values)};
}

/// Equally long columns for a range of events. Event i has the rows from offsets[i] up to offsets[i + 1]. A collection
/// without offsets has one row per event.
struct CollectionBytes {
  std::string name;
  std::span<const std::int64_t> offsets;
  std::vector<ColumnBytes> columns;
  bool on_device = false;  ///< If so, the host may not read the offsets or the values.

  [[nodiscard]] std::size_t rows() const { return columns.front().rows(); }

  /// Throws std::invalid_argument if there is no column of that name and type.
  [[nodiscard]] const ColumnBytes& column(std::string_view column_name, ValueType type) const {
    for (const ColumnBytes& candidate : columns) {
      if (candidate.info.name == column_name && candidate.info.type == type) return candidate;
    }
    throw std::invalid_argument(name + " has no column " + std::string(column_name) + " of that type");
  }

  template <class T>
  [[nodiscard]] std::span<const T> values(std::string_view column_name) const {
    return values_in<T>(column(column_name, ValueType::of<T>()).bytes);
  }
};

}  // namespace fedreco
