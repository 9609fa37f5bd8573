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

/// Hands out the buffers of a block. It keeps its memory between blocks, so after the first few blocks it allocates
/// nothing.
class Arena {
 public:
  /// `poison` is for finding bugs. Each buffer is then a separate allocation, so that memory checkers see its ends, and
  /// it is filled with a byte that changes from block to block.
  explicit Arena(Memory memory, bool poison = false) : memory_(memory), poison_(poison) {}

  /// The buffer is uninitialised, aligned to a cache line, and valid until the next reset. Kernels get their buffers
  /// from Workspace::take, as Views.
  template <class T>
  [[nodiscard]] std::span<T> take(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {reinterpret_cast<T*>(take_bytes(count * sizeof(T))), count};
  }

  /// A copy of the values. Only for pinned memory, because the host cannot write to device memory.
  template <class T>
  [[nodiscard]] std::span<const T> copy_of(const std::vector<T>& values) {
    const std::span<T> copy = take<T>(values.size());
    std::copy(values.begin(), values.end(), copy.begin());
    return copy;
  }

  /// If the second buffer was taken right after the first, returns both with the padding between them. Otherwise
  /// returns the first.
  static std::span<const std::byte> joined(std::span<const std::byte> first, std::span<const std::byte> second);

  /// The memory that it holds.
  [[nodiscard]] std::size_t bytes() const { return held_; }

  /// Takes all buffers back. No kernel or copy may still be using one.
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
  std::size_t held_ = 0;
  std::size_t taken_ = 0;  ///< Since the last reset.
};

}  // namespace fedreco
