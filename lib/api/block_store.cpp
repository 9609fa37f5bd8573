#include "api/block_store.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fedreco {

void BlockStore::clear() {
  appended_.clear();
  collections_.clear();
}

void BlockStore::hold(BlockResults block) {
  held_ = std::move(block);
  collections_.assign(held_.groups.begin(), held_.groups.end());
}

void BlockStore::append(const BlockResults& block) {
  appended_.resize(block.groups.size());
  collections_.clear();
  for (std::size_t i = 0; i < block.groups.size(); ++i) {
    CollectionBytes& collection = collections_.emplace_back(engine_.to_host(block.groups[i]));
    Appended& all = appended_[i];
    if (!collection.offsets.empty()) {
      if (all.offsets.empty()) all.offsets.push_back(0);
      const std::int64_t rows_before = all.offsets.back();
      for (const std::int64_t offset : collection.offsets.subspan(1)) all.offsets.push_back(rows_before + offset);
      collection.offsets = all.offsets;
    }
    all.columns.resize(collection.columns.size());
    for (std::size_t k = 0; k < all.columns.size(); ++k) {
      append_bytes(all.columns[k], collection.columns[k].bytes);
      collection.columns[k].bytes = all.columns[k];
    }
  }
}

const CollectionBytes& BlockStore::collection(std::string_view name, bool on_device) {
  const auto found = std::ranges::find_if(
      collections_, [&](const CollectionBytes& held) { return held.name == name && held.on_device == on_device; });
  if (found != collections_.end()) return *found;
  const auto other = std::ranges::find(collections_, name, &CollectionBytes::name);
  if (other == collections_.end()) throw std::invalid_argument(fmt::format("{} was not made or kept", name));
  return collections_.emplace_back(on_device ? engine_.to_device(*other) : engine_.to_host(*other));
}

}  // namespace fedreco
