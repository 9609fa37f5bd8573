#include "core/collection.hpp"

namespace fedreco {

std::byte* CollectionBuilder::add(const char* name, const char* unit, ValueType type, std::size_t width) {
  const std::span<std::byte> bytes = device_.take<std::byte>(rows_ * width * type.size);
  listed_.columns.push_back({{name, unit, type, width}, bytes});
  return bytes.data();
}

}  // namespace fedreco
