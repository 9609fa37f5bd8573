#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/arena.hpp"
#include "core/collection.hpp"
#include "core/launch.hpp"
#include "core/runtime/backend.hpp"

namespace fedreco {

/// Copies on the instance, without waiting.
template <class ToSpace, class FromSpace>
void copy_bytes(const ExecSpace& exec, void* to, const void* from, std::size_t size) {
  if (size == 0) return;
  Kokkos::deep_copy(exec, as_view<ToSpace>(std::span(static_cast<std::uint8_t*>(to), size)),
                    as_view<FromSpace>(std::span(static_cast<const std::uint8_t*>(from), size)));
}

/// A copy in the arena's device memory, complete on return.
template <class T>
std::span<const T> make_resident(const ExecSpace& exec, Arena& device, const std::vector<T>& values) {
  const std::span<T> copy = device.take<T>(values.size());
  copy_bytes<DeviceSpace, Kokkos::HostSpace>(exec, copy.data(), values.data(), copy.size_bytes());
  wait_for("fedreco::make_resident", exec);
  return copy;
}

/// What the steps of one block work in: its buffers, and the list of the collections made so far.
class Workspace {
 public:
  explicit Workspace(const Tuning& tuning)
      : tuning_(tuning),
        device_(Memory::device, tuning.poison_buffers),
        pinned_(Memory::pinned, tuning.poison_buffers) {}

  /// Ends the life of the last block's buffers and collections.
  void start_block() {
    device_.reset();
    pinned_.reset();
    products_.clear();
    deferred_.clear();
  }

  template <class T>
  [[nodiscard]] std::span<T> take(std::size_t count) {
    return device_.take<T>(count);
  }

  /// A value that a kernel writes and the host reads, after a wait, with no copy between.
  template <class T>
  [[nodiscard]] T* take_pinned() {
    return pinned_.take<T>(1).data();
  }

  /// Keeps a collection's place among the products, which are stored in this order.
  [[nodiscard]] std::size_t announce(std::string name) {
    products_.push_back({std::move(name), {}, {}});
    return products_.size() - 1;
  }

  /// An announced collection, with unfilled offsets and columns.
  template <class Columns>
  [[nodiscard]] Columns produce(std::size_t announced, std::size_t events, std::size_t rows) {
    const auto offsets = take<std::int64_t>(events + 1);
    products_.at(announced).offsets = offsets;
    CollectionBuilder builder(device_, products_[announced], rows);
    Columns columns{{&builder, offsets}};
    columns.builder = nullptr;
    return columns;
  }

  template <class Columns>
  [[nodiscard]] Columns produce(std::string name, std::size_t events, std::size_t rows) {
    return produce<Columns>(announce(std::move(name)), events, rows);
  }

  /// The same if it is `wanted`. Otherwise it has offsets but no rows, and is not among the products.
  template <class Columns>
  [[nodiscard]] Columns produce_if(bool wanted, std::size_t events, std::size_t rows) {
    const auto columns = produce<Columns>(Columns::name, events, wanted ? rows : 0);
    if (!wanted) products_.pop_back();
    return columns;
  }

  /// Until the instance's work so far is done. Then it starts what was deferred.
  void wait(const char* label, const ExecSpace& exec) {
    wait_for(label, exec);
    for (const std::function<void()>& work : std::exchange(deferred_, {})) work();
  }

  /// For work that needs a result on the host, and that no step needs: it shares the next wait.
  void defer(std::function<void()> work) { deferred_.push_back(std::move(work)); }

  /// In device memory. Waits first if any is deferred.
  [[nodiscard]] const std::vector<CollectionBytes>& products(const ExecSpace& exec) {
    if (!deferred_.empty()) wait("fedreco::products", exec);
    return products_;
  }

  /// Starts a copy from pinned memory. A CPU back end reads in place.
  template <class T>
  [[nodiscard]] std::span<const T> to_device(const ExecSpace& exec, std::span<const T> pinned) {
    if constexpr (on_gpu) {
      const std::span<T> copy = take<T>(pinned.size());
      copy_bytes<DeviceSpace, PinnedSpace>(exec, copy.data(), pinned.data(), pinned.size_bytes());
      return copy;
    } else {
      return pinned;
    }
  }

  /// Copies from ordinary host memory, and waits.
  template <class T>
  [[nodiscard]] std::span<const T> copy_in(const ExecSpace& exec, const std::vector<T>& values) {
    return make_resident(exec, device_, values);
  }

  /// Starts a copy to pinned memory, which may be read after a wait.
  template <class T>
  [[nodiscard]] std::span<const T> to_host(const ExecSpace& exec, std::span<const T> device) {
    if constexpr (on_gpu) {
      const std::span<T> copy = pinned_.take<T>(device.size());
      copy_bytes<PinnedSpace, DeviceSpace>(exec, copy.data(), device.data(), device.size_bytes());
      return copy;
    } else {
      return device;
    }
  }

  /// Likewise. Buffers that follow each other in the arena go in one copy.
  [[nodiscard]] CollectionBytes to_host(const ExecSpace& exec, CollectionBytes collection) {
    Bytes whole = std::as_bytes(collection.offsets);
    for (const ColumnBytes& column : collection.columns) whole = Arena::joined(whole, column.bytes);
    const Bytes copy = to_host(exec, whole);
    const auto moved = [&](Bytes part) {
      const std::size_t at =
          reinterpret_cast<std::uintptr_t>(part.data()) - reinterpret_cast<std::uintptr_t>(whole.data());
      return at < whole.size() ? copy.subspan(at, part.size()) : to_host(exec, part);
    };
    collection.offsets = values_in<std::int64_t>(moved(std::as_bytes(collection.offsets)));
    for (ColumnBytes& column : collection.columns) column.bytes = moved(column.bytes);
    return collection;
  }

  [[nodiscard]] Schedule schedule() const { return tuning_.schedule.value_or(Backend::default_schedule()); }

  /// `gpu_size` threads on a GPU and one on a CPU, unless tuned.
  [[nodiscard]] int team_size(int gpu_size) const { return tuning_.team_size.value_or(on_gpu ? gpu_size : 1); }

  /// A team for each of `count` pieces of work.
  [[nodiscard]] TeamPolicy teams(const ExecSpace& exec, std::size_t count, int gpu_size) const {
    return {exec, static_cast<int>(count), team_size(gpu_size)};
  }

  /// What a team may use of the scratch memory it asks for.
  [[nodiscard]] std::size_t scratch_limit(std::size_t wanted) const {
    return std::min(wanted, tuning_.scratch_bytes.value_or(wanted));
  }

 private:
  Tuning tuning_;
  Arena device_;
  Arena pinned_;
  std::vector<CollectionBytes> products_;
  std::vector<std::function<void()>> deferred_;
};

template <class T>
std::span<T> take_zeroed(const char* label, const ExecSpace& exec, std::size_t count, Workspace& workspace) {
  const std::span<T> values = workspace.take<T>(count);
  fill(label, exec, values, T{});
  return values;
}

}  // namespace fedreco
