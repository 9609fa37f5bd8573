#include "core/arena.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/execution.hpp"

namespace fedreco {
namespace {

constexpr std::size_t alignment = 64;
constexpr std::size_t smallest_slab = std::size_t{1} << 20;

template <class Space>
std::shared_ptr<std::byte> allocate(const char* label, std::size_t size, const std::uint8_t* fill) {
  using Slab = Kokkos::View<std::uint8_t*, Space>;
  auto slab = std::make_shared<Slab>(Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing), size);
  if (fill != nullptr) Kokkos::deep_copy(*slab, *fill);
  return {slab, reinterpret_cast<std::byte*>(slab->data())};
}

}  // namespace

void Arena::add_slab(std::size_t size) {
  const std::uint8_t* fill = poison_ ? &rubbish_ : nullptr;
  slabs_.push_back(memory_ == Memory::device ? allocate<DeviceSpace>("fedreco::arena::device", size, fill)
                                             : allocate<PinnedSpace>("fedreco::arena::pinned", size, fill));
  unused_ = {slabs_.back().get(), size};
  slab_size_ = size;
}

std::byte* Arena::take_bytes(std::size_t size) {
  if (size == 0) return nullptr;
  if (poison_) {
    add_slab(size);
    return unused_.data();
  }
  size = round_up(size, alignment);
  if (size > unused_.size()) add_slab(std::max(size, smallest_slab));
  std::byte* buffer = unused_.data();
  unused_ = unused_.subspan(size);
  taken_ += size;
  return buffer;
}

void Arena::reset() {
  if (poison_) {
    slabs_.clear();
    rubbish_ = static_cast<std::uint8_t>(rubbish_ * 5 + 0x5B);
  } else if (slabs_.size() > 1) {
    // One slab for all, with room for a somewhat larger block.
    slabs_.clear();
    add_slab(taken_ + taken_ / 4);
  } else if (slabs_.size() == 1) {
    unused_ = {slabs_.front().get(), slab_size_};
  }
  taken_ = 0;
}

}  // namespace fedreco
