#include "fit/lane_pool.hpp"
#include "hcal/hit_source.hpp"

namespace fedreco::hcal {
namespace {

using lanes::Floats;
using State = Mahi<Floats>;

struct Waiting {
  MahiInput<float> input;
  Hit hit;
  std::uint32_t row;
};

__attribute__((noinline)) void load(std::span<const Waiting> waiting, int first, const Calibration& calibration,
                                    State& state) {
  lanes::RowsOf<Floats> rows;
  for (int lane = 0; lane < lanes::width; ++lane)
    rows[lane] = waiting[std::min<std::size_t>(first + lane, waiting.size() - 1)].input.values.data();
  lanes::gather_rows(rows, state.input.values);
  state.start(calibration);
}

__attribute__((noinline)) lanes::Ints pass(State& state, const Calibration& calibration, bool is_first) {
  return state.pass(calibration, is_first);
}

MahiResult<float> result_in(const State& state, int lane) {
  MahiResult<float> result{{}, state.result.chi2[lane], state.result.flags[lane]};
  for (int pulse = 0; pulse < mahi_samples; ++pulse) result.amplitudes[pulse] = state.result.amplitudes[pulse][lane];
  return result;
}

}  // namespace

void build_hits_in_lanes(const HitSource& source, std::size_t first, std::size_t count,
                         const Calibration& calibration) {
  constexpr std::size_t ahead = 8;
  std::array<Waiting, lane_chunk> room;
  std::size_t fits = 0;
  for (std::size_t row = first; row < first + count; ++row) {
    if (const Channel& soon = source.channel(std::min(row + ahead, first + count - 1));
        soon.route.kind == Route::Kind::central) {
      __builtin_prefetch(soon.start);
      lanes::prefetch(std::span(&central_cell(soon, calibration), 1));
    }
    Waiting& own = room[fits];
    own.row = static_cast<std::uint32_t>(row);
    if (source.start(row, calibration, own.hit, own.input)) {
      ++fits;
    } else {
      source.store(row, own.hit);
    }
  }
  const std::span<Waiting> waiting(room.data(), fits);
  fit::fit_in_lanes<State>(
      static_cast<int>(fits), [&](State& state, int start) { load(waiting, start, calibration, state); },
      [&](State& state, bool is_first) { return pass(state, calibration, is_first); },
      [&](const State& state, int lane, int index) {
        Waiting& own = waiting[index];
        finish_central_hit<Floats>(own.input, result_in(state, lane), calibration, own.hit);
        source.store(own.row, own.hit);
      });
}

}  // namespace fedreco::hcal
