#include "io/foreign/conddb/archive.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace fedreco::io::conddb {

struct TypeNode {
  enum class Kind : std::uint8_t { number, boolean, string, row, array, vector, object };
  Kind kind;
  ValueType value{};
  std::size_t count = 0;
  std::vector<Members> members{};  ///< A row, an array and a vector have one, without a name.
};

namespace {

using Kind = TypeNode::Kind;

Type make(TypeNode node) { return std::make_shared<const TypeNode>(std::move(node)); }

/// One place of a layout. The same type may have several places, each with its own columns.
struct Place {
  const TypeNode* type;
  std::string path;
  bool* has_had_header;
  std::size_t column = 0;
  std::vector<Place> inner{};
};

class Decoder {
 public:
  Decoder(Bytes archive, const Type& layout) : archive_(archive), root_(place_of(*layout, "")) {}

  Table decode() && {
    constexpr std::uint64_t first_version = 9;
    if (take(1, root_)[0] != std::byte{0x7F}) fail(root_, "it does not start like an archive");
    if (const std::uint64_t version = whole_number(root_); version < first_version)
      fail(root_, fmt::format("the archive has version {}, and the first known is {}", version, first_version));
    read(root_);
    if (at_ != archive_.size())
      fail(root_, fmt::format("{} bytes follow the end of the object", archive_.size() - at_));
    Table table;
    for (Table::Column& column : columns_) table.add(std::move(column));
    return table;
  }

 private:
  Place place_of(const TypeNode& type, const std::string& path) {  // NOLINT(misc-no-recursion): as deep as the layout
    Place place{&type, path, &headers_[&type], columns_.size()};
    if (type.kind <= Kind::string) columns_.push_back({{path, "", type.value}, {}});
    for (const auto& [names, member] : type.members) {
      for (const std::string_view name : split(names, " "))
        place.inner.push_back(
            place_of(*member, fmt::format("{}{}{}", path, path.empty() || name.empty() ? "" : ".", name)));
    }
    return place;
  }

  [[noreturn]] void fail(const Place& place, const std::string& cause) const {
    throw InputError(fmt::format("at byte {}{}{}, {}", at_, place.path.empty() ? "" : " in ", place.path, cause));
  }

  void expect_left(std::uint64_t count, const Place& place) const {
    if (count > archive_.size() - at_)
      fail(place, fmt::format("it is cut short: it has only {} bytes", archive_.size()));
  }

  Bytes take(std::size_t count, const Place& place) {
    expect_left(count, place);
    at_ += count;
    return archive_.subspan(at_ - count, count);
  }

  /// A signed byte gives the number of bytes that follow, and the sign of the value. A float is stored as its bits.
  std::uint64_t bits(ValueType type, const Place& place) {
    const int length = std::to_integer<std::int8_t>(take(1, place)[0]);
    const auto size = static_cast<std::size_t>(std::abs(length));
    if (size > type.size || (length < 0 && type.kind != ValueType::Kind::signed_integer))
      fail(place, "a number does not fit its type");
    std::uint64_t value = length < 0 ? ~std::uint64_t{0} : 0;
    std::ranges::copy(take(size, place), reinterpret_cast<std::byte*>(&value));
    return value;
  }

  std::uint64_t whole_number(const Place& place) { return bits(ValueType::of<std::uint64_t>(), place); }

  bool truth(const Place& place) {
    const std::uint64_t value = bits(ValueType::of<std::uint8_t>(), place);
    if (value != 0 && value != 'T') fail(place, "a bool is neither true nor false");
    return value != 0;
  }

  void read_header(const Place& place) {
    if (std::exchange(*place.has_had_header, true)) return;
    const bool is_tracked = truth(place);
    const std::uint64_t version = whole_number(place);
    if (version != 0) fail(place, fmt::format("the class version is {}, and only 0 is known", version));
    if (is_tracked) fail(place, "the class is stored with tracking, which no known class version has");
  }

  /// Every item takes at least one byte, so a damaged count is refused before it costs memory or time.
  void read_items(std::uint64_t count, const Place& item) {  // NOLINT(misc-no-recursion)
    expect_left(count, item);
    if (item.type->kind != Kind::number) {
      for (std::uint64_t i = 0; i < count; ++i) read(item);
      return;
    }
    const ValueType type = item.type->value;
    std::vector<std::byte>& bytes = columns_[item.column].bytes;
    std::size_t end = bytes.size();
    bytes.resize(end + count * type.size);
    for (; end < bytes.size(); end += type.size) {
      const std::uint64_t value = bits(type, item);
      std::memcpy(&bytes[end], &value, type.size);
    }
  }

  void read(const Place& place) {  // NOLINT(misc-no-recursion)
    const TypeNode& type = *place.type;
    switch (type.kind) {
      case Kind::number:
        read_items(1, place);
        break;
      case Kind::boolean:
        columns_[place.column].bytes.push_back(static_cast<std::byte>(truth(place)));
        break;
      case Kind::string:
        append_bytes(columns_[place.column].bytes, take(whole_number(place), place));
        break;
      case Kind::array:
        if (const std::uint64_t count = whole_number(place); count != type.count)
          fail(place, fmt::format("an array has {} items, not {}", count, type.count));
        [[fallthrough]];
      case Kind::row:
        read_items(type.count, place.inner.front());
        break;
      case Kind::vector: {
        if (place.inner.front().type->kind != Kind::number) read_header(place);
        const std::uint64_t count = whole_number(place);
        if (const std::uint64_t version = whole_number(place); version != 0)
          fail(place, fmt::format("the items' class version is {}, and only 0 is known", version));
        read_items(count, place.inner.front());
        break;
      }
      case Kind::object:
        read_header(place);
        for (const Place& member : place.inner) read(member);
        break;
    }
  }

  Bytes archive_;
  std::size_t at_ = 0;
  std::vector<Table::Column> columns_;
  std::map<const TypeNode*, bool> headers_;
  Place root_;
};

template <class... Types>
std::vector<double> converted(const Table::Column& column) {
  std::vector<double> numbers;
  const auto convert = [&]<class T>(std::span<const T> values) {
    if (column.info.type == ValueType::of<T>()) numbers.assign(values.begin(), values.end());
  };
  (convert(values_in<Types>(column.bytes)), ...);
  return numbers;
}

}  // namespace

Type number(ValueType type) { return make({Kind::number, type}); }
Type boolean() { return make({Kind::boolean}); }
Type string() { return make({Kind::string}); }
Type row_of(std::size_t count, Type item) { return make({Kind::row, {}, count, {{"", std::move(item)}}}); }
Type array_of(std::size_t count, Type item) { return make({Kind::array, {}, count, {{"", std::move(item)}}}); }
Type vector_of(Type item) { return make({Kind::vector, {}, 0, {{"", std::move(item)}}}); }
Type class_of(std::vector<Members> members) { return make({Kind::object, {}, 0, std::move(members)}); }

Type map_of(Type key, Type value) {
  return vector_of(class_of({{"first", std::move(key)}, {"second", std::move(value)}}));
}

Table decode(Bytes archive, const PayloadType& type) {
  std::string first_error;
  for (const Type& layout : type.layouts) {
    try {
      return Decoder(archive, layout).decode();
    } catch (const InputError& error) {
      if (first_error.empty()) first_error = error.what();
    }
  }
  throw InputError(first_error);
}

std::vector<double> numbers_in(const Table& payload, std::string_view column) {
  const auto found =
      std::ranges::find(payload.columns(), column, [](const auto& own) -> std::string_view { return own.info.name; });
  if (found == payload.columns().end()) throw std::logic_error(fmt::format("the layout has no {}", column));
  return converted<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                   std::uint64_t, float, double>(*found);
}

}  // namespace fedreco::io::conddb
