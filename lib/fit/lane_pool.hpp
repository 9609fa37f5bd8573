#pragma once

#include <algorithm>
#include <bit>

#include "core/simd/lanes.hpp"

namespace fedreco::fit {

/// Runs iterative fits on SIMD lanes, and gives a lane a new fit when its fit has finished. All members of State must
/// be SIMD vectors.
///
///     load(state, first)          starts the fits from `first` on, one per lane; spare lanes repeat any fit
///     pass(state, is_first)       runs one pass, and returns the mask of the lanes that have finished
///     finish(state, lane, index)  stores the result of fit `index`
template <class State, class Load, class Pass, class Finish>
void fit_in_lanes(int count, Load load, Pass pass, Finish finish) {
  struct Batch {
    State state;
    lanes::Ints index;
    unsigned busy = 0;
  };
  static_assert(sizeof(State) % sizeof(lanes::Ints) == 0);
  const auto step = [&](Batch& batch, bool is_first) {
    const unsigned finished = lanes::bits(pass(batch.state, is_first)) & batch.busy;
    for (unsigned rest = finished; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      finish(batch.state, lane, batch.index[lane]);
    }
    batch.busy &= ~finished;
  };
  const auto refill = [](Batch& to, Batch& from) {
    lanes::Ints source = lanes::broadcast(-1);
    while (from.busy != 0 && to.busy != lanes::all) {
      const int hole = std::countr_one(to.busy);
      source[hole] = std::countr_zero(from.busy);
      to.busy |= 1U << hole;
      from.busy &= from.busy - 1;
    }
    const auto merged = [source](lanes::Ints own, lanes::Ints other) {
      return source < 0 ? own : lanes::permute(other, source);
    };
    auto* to_bytes = reinterpret_cast<std::byte*>(&to.state);
    const auto* from_bytes = reinterpret_cast<const std::byte*>(&from.state);
    for (std::size_t at = 0; at < sizeof(State); at += sizeof(lanes::Ints)) {
      lanes::store(to_bytes + at, merged(lanes::load(to_bytes + at), lanes::load(from_bytes + at)));
    }
    to.index = merged(to.index, from.index);
  };

  Batch fresh;
  Batch pool;
  for (int first = 0; first < count; first += lanes::width) {
    load(fresh.state, first);
    fresh.index = lanes::count_from(first);
    fresh.busy = lanes::bits(fresh.index < count);
    // Nearly every fit takes two passes, so only the fits that need more are moved to the pool.
    step(fresh, true);
    while (std::popcount(fresh.busy) > lanes::width * 3 / 4) step(fresh, false);
    if (first == 0) {
      pool = fresh;
      continue;
    }
    while (fresh.busy != 0) {
      refill(pool, fresh);
      while (pool.busy == lanes::all) step(pool, false);
    }
  }
  while (pool.busy != 0) step(pool, false);
}

}  // namespace fedreco::fit
