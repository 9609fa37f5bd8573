#pragma once

#include <list>
#include <mutex>

#include "core/arena.hpp"
#include "detectors/tables.hpp"

namespace fedreco {

/// Keeps what the chains of a rank compute from the conditions, so that a change of one table redoes only the parts
/// that depend on it. A part lives as long as a chain holds it. After that it is kept while there is room, because a
/// file may switch between runs many times.
class TableCache {
 public:
  /// What a chain holds, so that its tables stay on the device.
  using Parts = std::vector<std::shared_ptr<const void>>;

  /// Hold this while you get parts. One thread then makes all parts of a change, and reuses the memory that it has
  /// freed.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() { return std::unique_lock(mutex_); }

  /// Returns `make(tables.only(names), device_memory)`. `part` tells apart the things made from the same tables.
  template <class Make>
  auto get(std::string_view part, const Tables& tables, const std::vector<std::string>& names, Make make) {
    const Tables own = tables.only(names);
    return find_or_make(part, own, [&](Arena& memory, std::size_t& /*host_bytes*/) { return make(own, memory); });
  }

  /// Returns `parse(table)`, which stays on the host.
  template <class Parse>
  auto parsed(const io::ConditionsEntry& entry, Parse parse) {
    return find_or_make("parsed", {{&entry}}, [&](Arena& /*memory*/, std::size_t& host_bytes) {
      const Table table = entry.load();
      host_bytes = table.bytes();
      return naming(entry.place, [&] { return parse(table); });
    });
  }

 private:
  struct Item {
    std::string_view part;
    Tables tables;
    Arena memory{Memory::device};
    std::size_t host_bytes = 0;
    std::shared_ptr<const void> value{};
  };

  template <class Make>
  auto find_or_make(std::string_view part, const Tables& tables, Make make) {
    using Value = std::invoke_result_t<Make, Arena&, std::size_t&>;
    std::shared_ptr<Item> item = find(part, tables);
    if (!item) {
      item = std::make_shared<Item>(Item{part, tables});
      item->value = std::make_shared<const Value>(make(item->memory, item->host_bytes));
      keep(item);
    }
    return std::shared_ptr<const Value>(item, static_cast<const Value*>(item->value.get()));
  }

  std::shared_ptr<Item> find(std::string_view part, const Tables& tables);
  void keep(std::shared_ptr<Item> item);

  std::mutex mutex_;
  std::list<std::shared_ptr<Item>> items_;  ///< The most recently used is first.
};

}  // namespace fedreco
