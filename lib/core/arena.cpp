#include "core/arena.hpp"

#include <sys/mman.h>

#include <atomic>
#include <utility>

#include "core/bytes.hpp"
#include "core/launch.hpp"
#include "core/memory_budget.hpp"

namespace fedreco {

struct MemoryBudget::Account {
  std::size_t limit = unlimited;
  Counts counts = Counts::all;
  std::atomic<std::size_t> used = 0;
};

namespace {

constexpr std::size_t alignment = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20U;

thread_local std::shared_ptr<MemoryBudget::Account> current_account;

/// Null if that memory is not limited.
std::shared_ptr<MemoryBudget::Account> account_for(Memory memory) {
  const bool is_on_a_gpu = on_gpu && memory == Memory::device;
  return current_account && is_on_a_gpu && current_account->counts == MemoryBudget::Counts::host ? nullptr
                                                                                                 : current_account;
}

std::size_t affordable(Memory memory) {
  const auto account = account_for(memory);
  return account ? account->limit - account->used : MemoryBudget::unlimited;
}

/// Counts the bytes against the budget for as long as the result exists. Several threads may share a budget.
std::shared_ptr<void> charge(Memory memory, std::size_t size) {
  const auto account = account_for(memory);
  if (!account) return nullptr;
  std::size_t used = account->used;
  do {
    if (size > account->limit - used)
      throw OutOfMemory("its buffers need more than " + std::to_string(account->limit >> 20U) + " MiB");
  } while (!account->used.compare_exchange_weak(used, used + size));
  return {account.get(), [account, size](void* /*account*/) { account->used -= size; }};
}

template <class Space>
std::shared_ptr<std::byte> allocate_view(const char* label, std::size_t size) {
  using Slab = Kokkos::View<std::uint8_t*, Space>;
  auto slab = std::make_shared<Slab>(Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing), size);
  return {slab, reinterpret_cast<std::byte*>(slab->data())};
}

/// On a CPU, kernels jump about in tables and buffers, and with small pages they would miss the TLB all the time. This
/// memory is not a managed View, because making or freeing one waits for the kernels of every other thread.
std::shared_ptr<std::byte> map_huge_pages(const char* label, std::size_t size) {
  void* const mapped = mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  std::byte* const pages = static_cast<std::byte*>(mapped) + -reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  madvise(pages, size, MADV_HUGEPAGE);  // Only a hint.
  const auto space = Kokkos::Tools::make_space_handle(Kokkos::HostSpace::name());
  Kokkos::Tools::allocateData(space, label, pages, size);
  return {pages, [=](std::byte* start) {
            Kokkos::Tools::deallocateData(space, label, start, size);
            munmap(mapped, size + huge_page);
          }};
}

std::shared_ptr<std::byte> allocate(Memory memory, std::size_t size, bool is_guarded) {
  const char* label = memory == Memory::device ? "fedreco::arena::device" : "fedreco::arena::pinned";
  try {
    if (!on_gpu && !is_guarded) return map_huge_pages(label, size);
    return memory == Memory::device ? allocate_view<DeviceSpace>(label, size) : allocate_view<PinnedSpace>(label, size);
  } catch (const std::exception& error) {
    const std::string amount = std::to_string(((size - 1) >> 20U) + 1) + " MiB";
    if (on_gpu && memory == Memory::device) throw DeviceFull(amount);
    throw OutOfMemory("cannot allocate " + amount + ": " + error.what());
  }
}

void fill_with(std::uint8_t rubbish, Memory memory, std::span<std::byte> bytes) {
  if (on_gpu && memory == Memory::device) {
    const ExecSpace exec;
    // Stores of 8 bytes are faster. Only the last few bytes are stored one by one.
    const std::span words(reinterpret_cast<std::uint64_t*>(bytes.data()), bytes.size() / sizeof(std::uint64_t));
    fill("fedreco::arena::poison", exec, as_view<DeviceSpace>(words), 0x0101010101010101U * rubbish);
    fill("fedreco::arena::poison", exec, as_view<DeviceSpace>(bytes.subspan(words.size_bytes())), std::byte{rubbish});
    wait_for("fedreco::arena::poison", exec);
  } else {
    std::ranges::fill(bytes, std::byte{rubbish});
  }
}

}  // namespace

MemoryBudget::MemoryBudget(std::size_t bytes, Counts counts) : account_(std::make_shared<Account>()) {
  account_->limit = bytes;
  account_->counts = counts;
}

MemoryBudget::Scope::Scope(const MemoryBudget& budget) : outer_(std::exchange(current_account, budget.account_)) {}

MemoryBudget::Scope::~Scope() { current_account = std::move(outer_); }

void Arena::add_slab(std::size_t size) {
  if (!poison_) size = round_up(size, huge_page);
  const std::shared_ptr<void> charged = charge(memory_, size);
  const std::shared_ptr<std::byte> slab = allocate(memory_, size, poison_);
  if (poison_) fill_with(rubbish_, memory_, {slab.get(), size});
  slabs_.emplace_back(slab.get(), [charged, slab](std::byte* /*start*/) {});
  held_ = size + (slabs_.size() > 1 ? held_ : 0);
  newest_ = unused_ = {slab.get(), size};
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

Bytes Arena::joined(Bytes first, Bytes second) {
  // Slabs never touch: each has a header or a spare page.
  const std::size_t padded = round_up(first.size(), alignment);
  const bool follows =
      reinterpret_cast<std::uintptr_t>(second.data()) == reinterpret_cast<std::uintptr_t>(first.data()) + padded;
  return follows ? Bytes(first.data(), padded + second.size()) : first;
}

void Arena::reset() {
  if (poison_) {
    slabs_.clear();
    rubbish_ = static_cast<std::uint8_t>(rubbish_ * 5 + 0x5B);
  } else if (slabs_.size() > 1) {
    // Replace the slabs by a single one, with room for a somewhat larger block.
    slabs_.clear();
    newest_ = unused_ = {};
    const std::size_t needed = std::exchange(taken_, 0);
    add_slab(2 * needed <= affordable(memory_) ? needed + needed / 4 : needed);
  } else if (slabs_.size() == 1) {
    unused_ = newest_;
  }
  taken_ = 0;
}

}  // namespace fedreco
