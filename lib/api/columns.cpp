#include <fedreco/fedreco.hpp>

#include "api/block_store.hpp"

namespace fedreco {

std::size_t Columns::events() const { return store_->events(); }

Event Columns::event(std::size_t index) const {
  if (index >= events())
    throw std::out_of_range("there is no event at index " + std::to_string(index) + " of " + std::to_string(events()));
  return {*this, index};
}

Bytes Columns::bytes(std::string_view collection, std::string_view name, Type type, bool on_device,
                     std::size_t event) const {
  using Kind = ValueType::Kind;
  const Kind integer = type.is_signed ? Kind::signed_integer : Kind::unsigned_integer;
  const ValueType wanted{type.is_float ? Kind::floating_point : integer, type.size};
  const CollectionBytes& found = store_->collection(collection, on_device);
  const bool has_offsets = !found.offsets.empty();
  if (name == "offsets" && has_offsets && event == all_events && wanted == ValueType::of<std::int64_t>())
    return std::as_bytes(found.offsets);
  const ColumnBytes& column = found.column(name, wanted);
  if (event == all_events) return column.bytes;
  const std::size_t first = has_offsets ? found.offsets[event] : event;
  const std::size_t end = has_offsets ? found.offsets[event + 1] : event + 1;
  return column.bytes.subspan(first * column.info.row_bytes(), (end - first) * column.info.row_bytes());
}

}  // namespace fedreco
