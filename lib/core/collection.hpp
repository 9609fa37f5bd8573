#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "core/column.hpp"
#include "core/view.hpp"

namespace fedreco {

/// Gives each column of a collection its memory as it is declared, and lists it for the writer.
class CollectionBuilder {
 public:
  CollectionBuilder(Arena& device, CollectionBytes& listed, std::size_t rows)
      : device_(device), listed_(listed), rows_(rows) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }

  template <class T>
  T* add(const char* name, const char* unit, std::size_t width) {
    return reinterpret_cast<T*>(add(name, unit, ValueType::of<T>(), width));
  }

 private:
  std::byte* add(const char* name, const char* unit, ValueType type, std::size_t width);

  Arena& device_;
  CollectionBytes& listed_;
  std::size_t rows_;
};

/// The rows of all events of a block, as a structure of Views that kernels take by value. Workspace::produce makes one.
///
///     struct Hits : Collection {
///       DeviceView<float> x = column<float>("x", "cm");
///       DeviceRows<float, 3> position = wide_column<float, 3>("position", "cm");
///     };
///
/// That one line gives a column its memory, its copy to the host and its dataset in the output.
struct Collection {
  CollectionBuilder* builder = nullptr;  ///< Only valid while the columns are declared.
  DeviceView<std::int64_t> offsets;      ///< The first row of each event, then the number of rows.

 protected:
  template <class T>
  DeviceView<T> column(const char* name, const char* unit = "") {
    return DeviceView<T>(builder->add<T>(name, unit, 1), builder->rows());
  }

  template <class T, std::size_t Width>
  DeviceRows<T, Width> wide_column(const char* name, const char* unit = "") {
    return DeviceRows<T, Width>(builder->add<T>(name, unit, Width), builder->rows());
  }
};

}  // namespace fedreco
