#include "core/arena.hpp"

#include <sys/mman.h>

#include "core/bytes.hpp"
#include "core/execution.hpp"

namespace fedreco {
namespace {

constexpr std::size_t alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// The huge pages within a CPU's slab. Kernels jump about in tables and buffers, and would miss the TLB all the time.
std::span<std::byte> in_huge_pages(std::span<std::byte> slab) {
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(slab.data()) % huge_page;
  const std::span<std::byte> pages = slab.subspan(skipped, slab.size() - huge_page);
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);  // Only a hint.
  return pages;
}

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
  const bool huge = !on_gpu && !poison_;
  if (!poison_) size = round_up(size, huge_page) + (huge ? huge_page : 0);
  slabs_.push_back(memory_ == Memory::device ? allocate<DeviceSpace>("fedreco::arena::device", size, fill)
                                             : allocate<PinnedSpace>("fedreco::arena::pinned", size, fill));
  unused_ = {slabs_.back().get(), size};
  if (huge) unused_ = in_huge_pages(unused_);
  newest_ = unused_;
}

std::byte* Arena::take_bytes(std::size_t size) {
  if (size == 0) return nullptr;
  if (poison_) {
    add_slab(size);
    return unused_.data();
  }
  size = round_up(size, alignment);
  if (size > unused_.size()) add_slab(size);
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
    unused_ = newest_;
  }
  taken_ = 0;
}

}  // namespace fedreco
