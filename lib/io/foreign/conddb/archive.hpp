#pragma once

// Decodes the payloads of CMS's conditions database, which are Boost archives in a portable binary form. An archive
// has no names and no lengths of objects, so the reader needs the layout of its C++ class.

#include <memory>

#include "core/table.hpp"

namespace fedreco::io::conddb {

/// One C++ type. A class header is stored only where its type first occurs. So where CMS has the same type twice, a
/// layout must use the same Type twice.
using Type = std::shared_ptr<const struct TypeNode>;

/// Consecutive members of one type. Spaces separate their names.
struct Members {
  std::string names;
  Type type;
};

Type number(ValueType type);
Type boolean();
Type string();
/// Several members that go into one column.
Type row_of(std::size_t count, Type item);
Type array_of(std::size_t count, Type item);
Type vector_of(Type item);
/// Its items have the members `first` and `second`.
Type map_of(Type key, Type value);
/// A base class is the first member.
Type class_of(std::vector<Members> members);

inline const Type i8 = number(ValueType::of<std::int8_t>());
inline const Type i16 = number(ValueType::of<std::int16_t>());
inline const Type u16 = number(ValueType::of<std::uint16_t>());
inline const Type i32 = number(ValueType::of<std::int32_t>());
inline const Type u32 = number(ValueType::of<std::uint32_t>());
inline const Type i64 = number(ValueType::of<std::int64_t>());
inline const Type u64 = number(ValueType::of<std::uint64_t>());
inline const Type f32 = number(ValueType::of<float>());
inline const Type f64 = number(ValueType::of<double>());

struct PayloadType {
  std::string name;  ///< The database's OBJECT_TYPE.
  /// Some classes gained members, and kept their version. The layout that ends at the last byte is the right one.
  std::vector<Type> layouts;
};

/// Returns a column for each member that is a number, a bool (u8) or a string (u8), with all its values end to end. A
/// column's name is the member's path, such as "items.t.x". Throws InputError, with the byte and the member.
Table decode(Bytes archive, const PayloadType& type);

/// A column of any type.
std::vector<double> numbers_in(const Table& payload, std::string_view column);

}  // namespace fedreco::io::conddb
