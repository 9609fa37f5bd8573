#pragma once

#include <algorithm>
#include <bit>

#include "core/simd/lanes.hpp"

namespace fedreco::fit {
inline namespace FEDRECO_LANES_TAG {

/// Moves busy lanes of one record into the idle lanes of another, as many as fit.
class LaneMove {
 public:
  /// Updates the bits of the busy lanes. If all lanes of the target are idle, those that stay idle repeat a busy one.
  LaneMove(unsigned& to_busy, unsigned& from_busy) {
    using namespace lanes;
    const Ints idle = broadcast(to_busy == 0 ? std::countr_zero(from_busy) : -1);
    const int count = std::min(std::popcount(from_busy), width - std::popcount(to_busy));
    const unsigned holes = bits(expand(count_from(0) < count, ~to_busy & all, Ints{}));
    source_ = expand(compress(count_from(0), from_busy), holes, idle);
    from_busy = bits(expand(count_from(0) >= count, from_busy, Ints{}));
    to_busy |= holes;
  }

  /// All members of a Record must be SIMD vectors.
  template <class Record>
  void apply(Record& to, const Record& from) const {
    using namespace lanes;
    static_assert(sizeof(Record) % sizeof(Ints) == 0);
    const Ints source = source_;
    auto* to_bytes = reinterpret_cast<std::byte*>(&to);
    const auto* from_bytes = reinterpret_cast<const std::byte*>(&from);
#pragma GCC unroll 4
    for (std::size_t at = 0; at < sizeof(Record); at += sizeof(Ints))
      store(to_bytes + at, source < 0 ? load(to_bytes + at) : permute(load(from_bytes + at), source));
  }

 private:
  lanes::Ints source_;
};

/// Runs iterative fits on SIMD lanes, and gives a lane a new fit when its fit has finished. All members of State must
/// be SIMD vectors.
///
///     load(state)            starts the next fits, and returns the bits of their lanes, or 0 if no fit is left
///     pass(state, is_first)  runs one pass, and returns the mask of the lanes that have finished
///     finish(state, lanes)   stores the results of the lanes with these bits
template <class State, class Load, class Pass, class Finish>
void fit_in_lanes(Load load, Pass pass, Finish finish) {
  struct Batch {
    State state;
    unsigned busy;
  };
  const auto step = [&](Batch& batch, bool is_first) {
    const unsigned finished = lanes::bits(pass(batch.state, is_first)) & batch.busy;
    if (finished != 0) finish(batch.state, finished);
    batch.busy &= ~finished;
  };
  std::array<Batch, 2> batches;
  Batch* fresh = &batches.front();
  Batch* pool = &batches.back();
  for (pool->busy = 0; (fresh->busy = load(fresh->state)) != 0;) {
    // Nearly every fit takes two passes, so only the fits that need more wait in the pool.
    step(*fresh, true);
    while (std::popcount(fresh->busy) > lanes::width * 3 / 4) step(*fresh, false);
    while (fresh->busy != 0) {
      if (pool->busy == 0) {
        std::swap(fresh, pool);
      } else {
        LaneMove(pool->busy, fresh->busy).apply(pool->state, fresh->state);
      }
      while (pool->busy == lanes::all) step(*pool, false);
    }
  }
  while (pool->busy != 0) step(*pool, false);
}

}  // namespace FEDRECO_LANES_TAG
}  // namespace fedreco::fit
