#pragma once

#include <deque>

#include "engine/block_results.hpp"

namespace fedreco {

/// Holds the results that the public header hands out. A collection is copied between the device and the host only when
/// it is asked for on the other side.
class BlockStore {
 public:
  explicit BlockStore(Engine& engine) : engine_(engine) {}

  void clear();
  /// Replaces the results by those of the engine's last block. They are valid until the engine's next block.
  void hold(BlockResults block);
  /// Copies the results of the engine's last block to the end of those that earlier calls have copied.
  void append(const BlockResults& block);

  [[nodiscard]] std::size_t events() const { return collections_.empty() ? 0 : collections_.front().rows(); }
  /// Throws std::invalid_argument if there is no such collection.
  const CollectionBytes& collection(std::string_view name, bool on_device);

 private:
  struct Appended {
    std::vector<std::int64_t> offsets;
    std::vector<std::vector<std::byte>> columns;
  };

  Engine& engine_;
  BlockResults held_;
  std::vector<Appended> appended_;
  std::deque<CollectionBytes> collections_;  ///< "events" comes first. A collection may be here for both sides.
};

}  // namespace fedreco
