#include "ecal/multifit.hpp"
#include "ecal/lanes/fits.hpp"
#include "fit/lane_pool.hpp"

namespace fedreco::ecal {
namespace {

using lanes::Floats;
using State = Multifit<Floats>;

/// The input of a fit that is waiting for a SIMD lane.
struct FitInput {
  std::array<float, 12> measured;
  const float* shape;
  const float* correlation;
  std::size_t index;
};

void load(std::span<const FitInput> waiting, int first, State& state) {
  lanes::RowsOf<Floats> measured;
  lanes::RowsOf<Floats> shapes;
  lanes::RowsOf<Floats> correlations;
  const auto at = [&](int index) -> const FitInput& {
    return waiting[std::min<std::size_t>(index, waiting.size() - 1)];
  };
  for (int lane = 0; lane < lanes::width; ++lane) {
    const FitInput& own = at(first + lane);
    measured[lane] = own.measured.data();
    shapes[lane] = own.shape;
    correlations[lane] = own.correlation;
  }
  lanes::gather_rows(measured, state.measured);
  lanes::gather_rows(shapes, state.shape);
  lanes::gather_rows(correlations, state.correlation);
  state.start();
}

__attribute__((noinline)) lanes::Ints pass(State& state, const Calibration& calibration, bool is_first) {
  return state.pass(calibration, is_first);
}

}  // namespace

void fit_amplitudes_in_lanes(std::span<const Digi> digis, const Calibration& calibration,
                             std::span<Amplitude> amplitudes) {
  constexpr std::size_t ahead = 16;
  std::array<FitInput, lane_chunk> inputs;
  std::size_t count = 0;
  std::array<std::uint32_t, lane_chunk> refits;
  std::size_t refit_count = 0;
  for (std::size_t i = 0; i < digis.size(); ++i) {
    if (i + ahead < digis.size()) __builtin_prefetch(&calibration.crystals(digis[i + ahead].crystal));
    const Digi& digi = digis[i];
    const Precision precision = start_amplitude(digi, calibration, amplitudes[i]);
    if (precision == Precision::in_double) refits[refit_count++] = static_cast<std::uint32_t>(i);
    if (precision != Precision::in_float) continue;
    // All samples are of gain 12.
    const Crystal& crystal = calibration.crystals(digi.crystal);
    FitInput& own = inputs[count++];
    for (int k = 0; k < sample_count; ++k)
      own.measured[k] = static_cast<float>(digi.samples.adc(k)) - crystal.pedestal[0];
    own.measured[sample_count] = own.measured[sample_count + 1] = crystal.rms[0] * crystal.rms[0];
    own.shape = calibration.shapes(crystal.shape).values.data();
    own.correlation = calibration.part_of(digi.crystal).correlation[0].data();
    own.index = i;
  }
  const std::span<const FitInput> waiting(inputs.data(), count);
  lanes::Ints needs_double{};
  std::size_t loaded = 0;
  std::size_t prefetched = 0;
  fit::fit_in_lanes<State>(
      static_cast<int>(count),
      [&](State& state, int first) {
        load(waiting, first, state);
        loaded = first + lanes::width;
      },
      [&](State& state, bool is_first) {
        // Each pass prefetches only a few shapes, because a CPU drops prefetches when its queue is full.
        for (const std::size_t end =
                 std::min({prefetched + lanes::width / 2 + 1, loaded + std::size_t{3} * lanes::width, count});
             prefetched < end; ++prefetched) {
          lanes::prefetch(std::span(waiting[prefetched].shape, shape_floats));
        }
        const lanes::Ints has_ended = pass(state, calibration, is_first);
        needs_double = state.needs_double();
        return has_ended;
      },
      [&](const State& state, int lane, int index) {
        const std::size_t i = waiting[index].index;
        if (needs_double[lane] != 0) {
          refits[refit_count++] = static_cast<std::uint32_t>(i);
        } else {
          state.store(lane, amplitudes[i]);
        }
      });
  refit_in_lanes(digis, std::span(refits).first(refit_count), calibration, amplitudes);
}

}  // namespace fedreco::ecal
