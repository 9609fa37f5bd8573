#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace fedreco {

enum class Memory : std::uint8_t {
  device,  ///< What kernels read and write.
  pinned,  ///< Host memory that the device copies from and to. On a CPU back end the two are the same.
};

/// Hands out the buffers of a block from memory that is kept between blocks, so that a steady state allocates nothing.
class Arena {
 public:
  /// A poisoning arena is for finding bugs: each buffer is an allocation of its own, which memory checkers can guard,
  /// and comes filled with rubbish that changes from block to block.
  explicit Arena(Memory memory, bool poison = false) : memory_(memory), poison_(poison) {}

  /// Uninitialised, aligned to a cache line, and valid until the next reset.
  template <class T>
  [[nodiscard]] std::span<T> take(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {reinterpret_cast<T*>(take_bytes(count * sizeof(T))), count};
  }

  /// For pinned memory, which the host can write.
  template <class T>
  [[nodiscard]] std::span<const T> copy_of(const std::vector<T>& values) {
    const std::span<T> copy = take<T>(values.size());
    std::copy(values.begin(), values.end(), copy.begin());
    return copy;
  }

  /// Both buffers and the padding between them if the second was taken right after the first, else the first.
  static std::span<const std::byte> joined(std::span<const std::byte> first, std::span<const std::byte> second);

  /// No kernel or copy may still be using a buffer.
  void reset();

 private:
  std::byte* take_bytes(std::size_t size);
  void add_slab(std::size_t size);

  Memory memory_;
  bool poison_;
  std::uint8_t rubbish_ = 0xA5;
  std::vector<std::shared_ptr<std::byte>> slabs_;
  std::span<std::byte> newest_;  ///< The newest slab.
  std::span<std::byte> unused_;  ///< Its rest.
  std::size_t taken_ = 0;        ///< Since the last reset.
};

}  // namespace fedreco
