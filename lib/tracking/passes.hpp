#pragma once

// Passes over the rows of a block: a launch each on the team schedule, and one event at a time on the lane schedule.

#include "core/host_chunks.hpp"
#include "core/workspace.hpp"
#include "tracking/nodes.hpp"

namespace fedreco::tracking {

/// The rows that a CPU thread takes through one part of a pass, before it starts the next part.
inline constexpr int pass_batch = 256;

struct Nothing {
  constexpr void operator()(int /*row*/) const {}
};

/// A pass over a block's rows. It calls `usual(row)`, and then `rare(row)` if that returned true. A CPU lists those
/// rows first, because it would mispredict a branch per row. `rows` has a `count`, and `of_event(event)` for the lane
/// schedule.
template <class Rows, class Usual, class Rare>
struct Pass {
  static constexpr bool has_rare = !std::is_same_v<Rare, Nothing>;
  const char* label;
  Rows rows;
  Usual usual;
  Rare rare;

  KOKKOS_FUNCTION void operator()(int row) const {
    if constexpr (has_rare) {
      if (usual(row)) rare(row);
    } else {
      usual(row);
    }
  }

  FEDRECO_FLATTEN [[gnu::noinline]] void run_on(int event) const {
    const Pass own = *this;  // No store can change this copy, so its pointers stay in registers.
    const IndexRange all = rows.of_event(event);
    for (int first = all.begin; first < all.end; first += pass_batch) {
      std::array<int, pass_batch> listed;
      std::size_t count = 0;  // NOLINT(misc-const-correctness): a pass with a rare part changes it.
      for (int row = first; row < std::min(first + pass_batch, all.end); ++row) {
        if constexpr (has_rare) {
          listed[count] = row;
          count += opaque(own.usual(row)) ? 1 : 0;
        } else {
          own.usual(row);
        }
      }
      for (std::size_t i = 0; i < count; ++i) own.rare(listed[i]);
    }
  }
};

template <class Rows, class Usual, class Rare = Nothing>
Pass<Rows, Usual, Rare> pass(const char* label, Rows rows, Usual usual, Rare rare = {}) {
  return {label, rows, usual, rare};
}

/// A pass in which each row walks along a linked list. A Walker has these members, where a negative item ends a list:
///
///     first(row)                        the first item
///     step<Float>(rows, items, count)   does the work for a row and an item in each of `count` lanes, and returns the
///                                       next items
///     pay(row, steps)                   counts steps towards the work limit of the row's event
///     may_go_on(row)                    false if that event is over a limit
template <class Rows, class Walker>
struct Walk {
  const char* label;
  Rows rows;
  Walker walker;

  KOKKOS_FUNCTION void operator()(int row) const {
    int item = walker.first(row);
    if (item < 0 || !walker.may_go_on(row)) return;
    std::uint64_t steps = 0;
    for (; item >= 0; ++steps) item = walker.template step<float>(&row, &item, 1);
    walker.pay(row, steps);
  }

  /// Many rows take their steps in rounds, in SIMD lanes, so no branch depends on the length of one list.
  template <class Float = lanes::Floats>
  FEDRECO_FLATTEN [[gnu::noinline]] void run_on(int event) const {
    using Int = IntOf<Float>;
    constexpr int room = 2 * pass_batch;
    const Walker own = walker;
    const IndexRange all = rows.of_event(event);
    std::array<std::int32_t, room + lanes::width> walking;
    std::array<std::int32_t, room + lanes::width> items;
    int count = 0;
    const auto keep = [&](Int row, Int item, int valid) {
      const unsigned goes_on = lanes::bits((item >= 0) & (lanes::count_from(0) < valid));
      lanes::append(walking.data(), count, row, goes_on);
      count = lanes::append(items.data(), count, item, goes_on);
    };
    for (int row = all.begin; (row < all.end || count > 0) && own.may_go_on(all.begin);) {
      for (; row < all.end && count + lanes::width <= room; row += lanes::width) {
        const auto first = from_lanes<Int>([&](int lane) { return own.first(std::min(row + lane, all.end - 1)); });
        keep(lanes::count_from(row), first, all.end - row);
      }
      own.pay(all.begin, count);
      // Pads the last vector with a valid step, so that every lane has something to read.
      lanes::store(&walking[count], lanes::broadcast(walking[0]));
      lanes::store(&items[count], lanes::broadcast(items[0]));
      for (int i = 0, steps = std::exchange(count, 0); i < steps; i += lanes::width)
        keep(lanes::load(&walking[i]), own.template step<Float>(&walking[i], &items[i], steps - i), steps - i);
    }
  }
};

/// Runs the passes in order. On the team schedule each pass is a launch with a thread per row. On the lane schedule one
/// thread takes an event through all passes, so that the event's data stay in the cache.
template <class... Passes>
void run_passes(const char* label, const ExecSpace& exec, std::size_t events, const Workspace& workspace,
                const Passes&... passes) {
  if (workspace.schedule() == Schedule::teams) {
    (launch(passes.label, range(exec, passes.rows.count), passes), ...);
  } else if constexpr (!on_gpu) {
    for_each_host_chunk(label, exec, events, 1, [&](std::size_t event, std::size_t /*count*/) {
      (passes.run_on(static_cast<int>(event)), ...);
    });
  }
}

}  // namespace fedreco::tracking
