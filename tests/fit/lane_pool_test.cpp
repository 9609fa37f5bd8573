#include "fit/lane_pool.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "sim/random.hpp"

namespace fedreco::fit {
namespace {

using lanes::Ints;

TEST(Lanes, ExpandUndoesCompress) {
  const Ints values = lanes::count_from(100);
  for (unsigned chosen = 0; chosen <= lanes::all; ++chosen) {
    const Ints found = lanes::expand(lanes::compress(values, chosen), chosen, lanes::broadcast(-7));
    for (int lane = 0; lane < lanes::width; ++lane)
      ASSERT_EQ(found[lane], (chosen >> lane & 1U) != 0 ? 100 + lane : -7) << chosen;
  }
}

TEST(LanePool, FinishesEachFitOnceAfterItsOwnPasses) {
  struct State {
    Ints index;
    Ints needed;
    Ints passes;
  };
  sim::Random random(4, 0);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<int> needed(random.below(150));
    for (int& passes : needed) passes = 1 + random.below(trial % 2 == 0 ? 3 : 20);
    std::vector<int> taken(needed.size());
    std::size_t next = 0;
    const auto load = [&](State& state) {
      state = State{};
      unsigned busy = 0;
      // Some lanes stay idle, as they do for digis that need no fit.
      for (int lane = 0; lane < lanes::width && next < needed.size(); ++lane) {
        if (lane > 0 && random.below(5) == 0) continue;
        state.index[lane] = static_cast<int>(next);
        state.needed[lane] = needed[next++];
        busy |= 1U << lane;
      }
      return busy;
    };
    const auto pass = [](State& state, bool is_first) {
      state.passes = is_first ? lanes::broadcast(1) : state.passes + 1;
      return state.passes >= state.needed;
    };
    fit_in_lanes<State>(load, pass, [&](const State& state, unsigned finished) {
      for (; finished != 0; finished &= finished - 1)
        taken.at(state.index[std::countr_zero(finished)]) += state.passes[std::countr_zero(finished)];
    });
    ASSERT_EQ(taken, needed) << trial;
  }
}

}  // namespace
}  // namespace fedreco::fit
