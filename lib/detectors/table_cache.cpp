#include "detectors/table_cache.hpp"

#include <algorithm>

namespace fedreco {

std::shared_ptr<TableCache::Item> TableCache::find(std::string_view part, const Tables& tables) {
  const auto found =
      std::ranges::find_if(items_, [&](const auto& item) { return item->part == part && item->tables == tables; });
  if (found == items_.end()) return nullptr;
  items_.splice(items_.begin(), items_, found);
  return items_.front();
}

void TableCache::keep(std::shared_ptr<Item> item) {
  constexpr std::size_t most_idle_bytes = std::size_t{96} << 20U;
  // This also limits the number of tiny parts, and so the time of a search.
  constexpr std::size_t least_item_bytes = 256 << 10;
  items_.push_front(std::move(item));
  std::size_t idle_bytes = 0;
  items_.remove_if([&](const std::shared_ptr<Item>& kept) {
    if (kept.use_count() > 1) return false;
    idle_bytes += std::max(kept->memory.bytes() + kept->host_bytes, least_item_bytes);
    return idle_bytes > most_idle_bytes;
  });
}

}  // namespace fedreco
