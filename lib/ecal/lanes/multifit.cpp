#include "ecal/multifit.hpp"
#include "ecal/lanes/digis.hpp"
#include "ecal/lanes/fits.hpp"
#include "fit/lane_pool.hpp"

namespace fedreco::ecal {
namespace {

using lanes::Floats;
using lanes::Ints;
using lanes::width;

struct State {
  Ints index;
  Multifit<Floats> fit;
};

__attribute__((noinline)) Ints pass(State& state, const Calibration& calibration, bool is_first) {
  return state.fit.pass(calibration, is_first);
}

/// The fits of one chunk of digis.
class Chunk {
 public:
  Chunk(std::span<const Digi> digis, const Calibration& calibration, std::span<Amplitude> amplitudes)
      : digis_(digis), calibration_(calibration), amplitudes_(amplitudes) {}

  /// Starts the next fits in float. Returns the bits of their lanes.
  __attribute__((noinline)) unsigned load(State& state) {
    unsigned busy = 0;
    for (; busy == 0 && next_ < digis_.size(); next_ += width) {
      const std::span<const Digi> own = digis_.subspan(next_, std::min<std::size_t>(width, digis_.size() - next_));
      const unsigned taken = lanes::all >> (width - own.size());
      busy = calibration_.fit.amplitude_error ? 0 : taken & start_fits(own, state.fit);
      state.index = lanes::count_from(static_cast<int>(next_));
      for (unsigned rest = taken & ~busy; rest != 0; rest &= rest - 1) {
        const std::size_t i = next_ + std::countr_zero(rest);
        if (start_amplitude(digis_[i], calibration_, amplitudes_[i]) != Precision::no_fit) add_refit(i);
      }
    }
    return busy;
  }

  /// Each pass prefetches only a few shapes, because a CPU drops prefetches when its queue is full.
  void prefetch() {
    prefetched_ = std::max(prefetched_, next_);
    for (const std::size_t end = std::min({prefetched_ + width / 2 + 1, next_ + 2 * std::size_t{width}, digis_.size()});
         prefetched_ < end; ++prefetched_) {
      const std::size_t later = std::min(prefetched_ + 2 * std::size_t{width}, digis_.size() - 1);
      __builtin_prefetch(&calibration_.crystals(digis_[later].crystal));
      lanes::prefetch(std::span(&shape_of(digis_[prefetched_]), 1));
    }
  }

  void finish(const State& state, unsigned finished) {
    const unsigned needs_double = lanes::bits(state.fit.needs_double());
    for (unsigned rest = finished; rest != 0; rest &= rest - 1) {
      const int lane = std::countr_zero(rest);
      amplitudes_[state.index[lane]] = {};
      if ((needs_double >> lane & 1U) != 0) {
        add_refit(state.index[lane]);
      } else {
        state.fit.store(lane, amplitudes_[state.index[lane]]);
      }
    }
  }

  [[nodiscard]] std::span<const std::uint32_t> refits() const { return std::span(refits_).first(refit_count_); }

 private:
  [[nodiscard]] const Shape& shape_of(const Digi& digi) const {
    return calibration_.shapes(calibration_.crystals(digi.crystal).shape);
  }

  void add_refit(std::size_t index) { refits_[refit_count_++] = static_cast<std::uint32_t>(index); }

  /// Returns the bits of the lanes for which start_amplitude would choose float.
  unsigned start_fits(std::span<const Digi> own, Multifit<Floats>& state) const {
    const DigiLanes digis(own, calibration_);
    Floats lowest = digis.adc[0];
    Floats highest = digis.adc[0];
    for (const Floats adc : digis.adc) {
      lowest = lanes::min(lowest, adc);
      highest = lanes::max(highest, adc);
    }
    const Floats level = highest - digis.pedestal;
    const Ints is_for_float = digis.is_all_gain_12 & ~is_stuck(highest - lowest, level, 0) & (level <= float_fit_limit);
    // An idle lane gets no signal, which takes the solver no extra round.
    for (int i = 0; i < sample_count; ++i) state.measured[i] = is_for_float ? digis.adc[i] - digis.pedestal : Floats{};
    state.measured[sample_count] = state.measured[sample_count + 1] = digis.rms * digis.rms;
    lanes::RowsOf<Floats> shapes;
    lanes::RowsOf<Floats> correlations;
    for (std::size_t lane = 0; lane < width; ++lane) {
      const Digi& digi = own[std::min(lane, own.size() - 1)];
      shapes[lane] = shape_of(digi).values.data();
      correlations[lane] = calibration_.part_of(digi.crystal).correlation[0].data();
    }
    lanes::gather_rows(shapes, state.shape);
    lanes::gather_rows(correlations, state.correlation);
    state.start();
    return lanes::bits(is_for_float);
  }

  std::span<const Digi> digis_;
  const Calibration& calibration_;
  std::span<Amplitude> amplitudes_;
  std::size_t next_ = 0;
  std::size_t prefetched_ = 0;
  std::array<std::uint32_t, lane_chunk> refits_;
  std::size_t refit_count_ = 0;
};

}  // namespace

void fit_amplitudes_in_lanes(std::span<const Digi> digis, const Calibration& calibration,
                             std::span<Amplitude> amplitudes) {
  Chunk chunk(digis, calibration, amplitudes);
  fit::fit_in_lanes<State>([&](State& state) { return chunk.load(state); },
                           [&](State& state, bool is_first) {
                             chunk.prefetch();
                             return pass(state, calibration, is_first);
                           },
                           [&](const State& state, unsigned finished) { chunk.finish(state, finished); });
  refit_in_lanes(digis, chunk.refits(), calibration, amplitudes);
}

}  // namespace fedreco::ecal
