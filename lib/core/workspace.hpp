#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/arena.hpp"
#include "core/collection.hpp"
#include "core/launch.hpp"
#include "core/lists.hpp"
#include "core/runtime/backend.hpp"

namespace fedreco {

/// Copies from ordinary host memory to the device, and waits until that is done.
void copy_from_host(const ExecSpace& exec, void* device, const void* host, std::size_t size);

/// A copy of the values in the arena's device memory. It is complete when this returns.
template <class T>
DeviceView<const T> make_resident(const ExecSpace& exec, Arena& device, const std::vector<T>& values) {
  const std::span<T> copy = device.take<T>(values.size());
  copy_from_host(exec, copy.data(), values.data(), copy.size_bytes());
  return as_view<DeviceSpace, const T>(copy);
}

/// The memory in which the steps of one block work, and the list of the collections that they have made so far.
class Workspace {
 public:
  explicit Workspace(const Tuning& tuning)
      : tuning_(tuning),
        device_(Memory::device, tuning.poison_buffers),
        pinned_(Memory::pinned, tuning.poison_buffers) {}

  /// Gives back the buffers and collections of the last block. If there is an arena for the `results`, which must be
  /// pinned, they can outlive the block: a GPU copies them there, and a CPU makes the collections of those `names`
  /// there.
  void start_block(Arena* results = nullptr, std::span<const std::string> names = {});

  /// An uninitialised buffer, which lives until the next block starts.
  template <class T>
  [[nodiscard]] DeviceView<T> take(std::size_t count) {
    return as_view<DeviceSpace>(device_.take<T>(count));
  }

  /// The same for a column that `to_host` will be given.
  template <class T>
  [[nodiscard]] DeviceView<T> take_for_result(std::size_t count) {
    return as_view<DeviceSpace>(arena_for_results().take<T>(count));
  }

  /// A value in pinned memory. A kernel writes it, and the host reads it after a wait, without a copy.
  template <class T>
  [[nodiscard]] T* take_pinned() {
    return pinned_.take<T>(1).data();
  }

  /// Reserves a collection's place among the products. They are stored in the order of these calls.
  [[nodiscard]] std::size_t announce(std::string name) {
    products_.push_back({.name = std::move(name), .offsets = {}, .columns = {}, .on_device = true});
    return products_.size() - 1;
  }

  /// Makes a collection that was announced. Its offsets and columns are not yet filled.
  template <class Columns>
  [[nodiscard]] Columns produce(std::size_t announced, std::size_t events, std::size_t rows) {
    Arena& arena = contains(result_names_, products_.at(announced).name) ? arena_for_results() : device_;
    const auto offsets = as_view<DeviceSpace>(arena.take<std::int64_t>(events + 1));
    products_[announced].offsets = span_of(offsets);
    CollectionBuilder builder(arena, products_[announced], rows);
    Columns columns{{&builder, offsets}};
    columns.builder = nullptr;
    return columns;
  }

  template <class Columns>
  [[nodiscard]] Columns produce(std::string name, std::size_t events, std::size_t rows) {
    return produce<Columns>(announce(std::move(name)), events, rows);
  }

  /// If the collection is `wanted`, this is `produce`. Otherwise the collection has offsets but no rows, and is not
  /// among the products.
  template <class Columns>
  [[nodiscard]] Columns produce_if(bool wanted, std::size_t events, std::size_t rows) {
    const auto columns = produce<Columns>(Columns::name, events, wanted ? rows : 0);
    if (!wanted) products_.pop_back();
    return columns;
  }

  /// A CPU may take a block through a step in parts, so that the step's buffers stay in its cache. This gives the
  /// workspace for the buffers of the next part, and takes back those of the part before.
  [[nodiscard]] Workspace& for_next_part();

  /// Replaces the last products, which hold the consecutive parts of a block, by their collection. Only for a CPU.
  template <class Columns>
  [[nodiscard]] Columns join_parts(std::size_t count) {
    const std::vector<CollectionBytes> parts(products_.end() - static_cast<std::ptrdiff_t>(count), products_.end());
    products_.resize(products_.size() - count);
    std::size_t events = 0;
    std::size_t rows = 0;
    for (const CollectionBytes& part : parts) {
      events += part.offsets.size() - 1;
      rows += part.rows();
    }
    const auto whole = produce<Columns>(Columns::name, events, rows);
    fill_last_product(parts);
    return whole;
  }

  /// Waits until the instance has done all its work so far, and then starts the work that was deferred.
  void wait(const char* label, const ExecSpace& exec);

  /// Puts work off until the next wait, so that it needs no wait of its own. Use it for work that needs a result on the
  /// host, and whose own result no step needs.
  void defer(std::function<void()> work) { deferred_.push_back(std::move(work)); }

  /// A collection that an earlier step has made, in device memory. It must not be a deferred one.
  [[nodiscard]] const CollectionBytes& product(std::string_view name) const {
    return products_.at(std::ranges::find(products_, name, &CollectionBytes::name) - products_.begin());
  }

  /// The collections made so far, in device memory. If any of them is still deferred, this waits for it.
  [[nodiscard]] const std::vector<CollectionBytes>& products(const ExecSpace& exec);

  /// Starts a copy from pinned memory. A CPU back end copies nothing, and reads the values where they are.
  template <class T>
  [[nodiscard]] DeviceView<const T> to_device(const ExecSpace& exec, std::span<const T> pinned) {
    return as_view<DeviceSpace>(values_in<T>(bytes_to_device(exec, std::as_bytes(pinned))));
  }

  /// The same from ordinary host memory, which is free again when this returns.
  template <class T>
  [[nodiscard]] DeviceView<const T> copy_to_device(const ExecSpace& exec, const std::vector<T>& values) {
    return to_device(exec, pinned_.copy_of(values));
  }

  /// Starts a copy to pinned memory. The host may read it after the next wait.
  template <class T>
  [[nodiscard]] std::span<const T> to_host(const ExecSpace& exec, const DeviceView<T>& device) {
    return values_in<std::remove_const_t<T>>(bytes_to_host(exec, std::as_bytes(span_of(device))));
  }

  /// The same for a whole collection. Columns that follow each other in the arena go in one copy.
  [[nodiscard]] CollectionBytes to_host(const ExecSpace& exec, CollectionBytes collection);

  [[nodiscard]] std::size_t device_bytes() const {
    return device_.bytes() + (of_part_ ? of_part_->device_.bytes() : 0);
  }

  [[nodiscard]] Schedule schedule() const { return tuning_.schedule.value_or(Backend::default_schedule()); }

  /// A team has `gpu_size` threads on a GPU and one thread on a CPU, unless the user chose a size.
  [[nodiscard]] int team_size(int gpu_size) const { return tuning_.team_size.value_or(on_gpu ? gpu_size : 1); }

  /// A team for each of `count` pieces of work.
  [[nodiscard]] TeamPolicy teams(const ExecSpace& exec, std::size_t count, int gpu_size) const {
    return {exec, static_cast<int>(count), team_size(gpu_size)};
  }

  /// How much of the scratch memory that a team asks for it may use.
  [[nodiscard]] std::size_t scratch_limit(std::size_t wanted) const {
    return std::min(wanted, tuning_.scratch_bytes.value_or(wanted));
  }

 private:
  Arena& arena_for_results() { return on_gpu || results_ == nullptr ? device_ : *results_; }
  void fill_last_product(std::span<const CollectionBytes> parts);
  Bytes bytes_to_device(const ExecSpace& exec, Bytes pinned);
  Bytes bytes_to_host(const ExecSpace& exec, Bytes device);

  Tuning tuning_;
  Arena device_;
  Arena pinned_;
  Arena* results_ = nullptr;
  std::span<const std::string> result_names_;
  std::vector<CollectionBytes> products_;
  std::vector<std::function<void()>> deferred_;
  std::unique_ptr<Workspace> of_part_;
};

template <class T>
DeviceView<T> take_zeroed(const char* label, const ExecSpace& exec, std::size_t count, Workspace& workspace) {
  const DeviceView<T> values = workspace.take<T>(count);
  fill(label, exec, values, T{});
  return values;
}

}  // namespace fedreco
