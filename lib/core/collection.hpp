#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/arena.hpp"
#include "core/column.hpp"

namespace fedreco {

/// Gives a collection's columns their memory as they are declared, and notes each for the writer.
class CollectionBuilder {
 public:
  CollectionBuilder(Arena& arena, CollectionBytes& view, std::size_t rows) : arena_(arena), view_(view), rows_(rows) {}

  template <class T>
  std::span<T> add(const char* name, const char* unit, std::size_t width) {
    const std::span<T> values = arena_.take<T>(rows_ * width);
    view_.columns.push_back({{name, unit, ValueType::of<T>(), width}, std::as_bytes(values)});
    return values;
  }

 private:
  Arena& arena_;
  CollectionBytes& view_;
  std::size_t rows_;
};

/// The base of a jagged structure of arrays that kernels take by value. A column is declared in one line, from which
/// its memory, its copy to the host and its dataset follow:
///
///     struct Hits : Collection {
///       std::span<float> x = column<float>("x", "cm");
///     };
///
/// Workspace::produce makes one.
struct Collection {
  CollectionBuilder* builder = nullptr;  ///< Only valid while the columns are declared.
  std::span<std::int64_t> offsets;       ///< The first row of each event, then the number of rows.

 protected:
  template <class T>
  std::span<T> column(const char* name, const char* unit = "", std::size_t width = 1) {
    return builder->add<T>(name, unit, width);
  }
};

}  // namespace fedreco
