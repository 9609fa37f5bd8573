#include "core/workspace.hpp"

namespace fedreco {
namespace {

template <class ToSpace, class FromSpace>
void copy_bytes(const ExecSpace& exec, void* to, const void* from, std::size_t size) {
  if (size == 0) return;
  Kokkos::deep_copy(exec, View<std::uint8_t, ToSpace>(static_cast<std::uint8_t*>(to), size),
                    View<const std::uint8_t, FromSpace>(static_cast<const std::uint8_t*>(from), size));
}

}  // namespace

void copy_from_host(const ExecSpace& exec, void* device, const void* host, std::size_t size) {
  copy_bytes<DeviceSpace, Kokkos::HostSpace>(exec, device, host, size);
  wait_for("fedreco::make_resident", exec);
}

void Workspace::start_block(Arena* results, std::span<const std::string> names) {
  results_ = results;
  result_names_ = names;
  if (results != nullptr) results->reset();
  device_.reset();
  pinned_.reset();
  products_.clear();
  deferred_.clear();
}

Workspace& Workspace::for_next_part() {
  if (!of_part_) of_part_ = std::make_unique<Workspace>(tuning_);
  of_part_->start_block();
  return *of_part_;
}

void Workspace::fill_last_product(std::span<const CollectionBytes> parts) {
  // A product is a read-only view of memory that this workspace owns.
  const CollectionBytes& whole = products_.back();
  auto* offset = const_cast<std::int64_t*>(whole.offsets.data());
  *offset = 0;
  for (const CollectionBytes& part : parts) {
    const std::int64_t before = *offset;
    for (const std::int64_t end : part.offsets.subspan(1)) *++offset = before + end;
    for (std::size_t i = 0; i < whole.columns.size(); ++i) {
      const ColumnBytes& column = whole.columns[i];
      std::ranges::copy(part.columns[i].bytes,
                        const_cast<std::byte*>(column.bytes.data()) + before * column.info.row_bytes());
    }
  }
}

void Workspace::wait(const char* label, const ExecSpace& exec) {
  wait_for(label, exec);
  for (const std::function<void()>& work : std::exchange(deferred_, {})) work();
}

const std::vector<CollectionBytes>& Workspace::products(const ExecSpace& exec) {
  if (!deferred_.empty()) wait("fedreco::products", exec);
  return products_;
}

Bytes Workspace::bytes_to_device(const ExecSpace& exec, Bytes pinned) {
  if constexpr (!on_gpu) return pinned;
  const std::span<std::byte> copy = device_.take<std::byte>(pinned.size());
  copy_bytes<DeviceSpace, PinnedSpace>(exec, copy.data(), pinned.data(), pinned.size());
  return copy;
}

Bytes Workspace::bytes_to_host(const ExecSpace& exec, Bytes device) {
  if constexpr (!on_gpu) return device;
  const std::span<std::byte> copy = (results_ != nullptr ? *results_ : pinned_).take<std::byte>(device.size());
  copy_bytes<PinnedSpace, DeviceSpace>(exec, copy.data(), device.data(), device.size());
  return copy;
}

CollectionBytes Workspace::to_host(const ExecSpace& exec, CollectionBytes collection) {
  Bytes whole = std::as_bytes(collection.offsets);
  for (const ColumnBytes& column : collection.columns) whole = Arena::joined(whole, column.bytes);
  const Bytes copy = bytes_to_host(exec, whole);
  const auto moved = [&](Bytes part) {
    const std::size_t at =
        reinterpret_cast<std::uintptr_t>(part.data()) - reinterpret_cast<std::uintptr_t>(whole.data());
    return at < whole.size() ? copy.subspan(at, part.size()) : bytes_to_host(exec, part);
  };
  collection.offsets = values_in<std::int64_t>(moved(std::as_bytes(collection.offsets)));
  for (ColumnBytes& column : collection.columns) column.bytes = moved(column.bytes);
  collection.on_device = false;
  return collection;
}

}  // namespace fedreco
