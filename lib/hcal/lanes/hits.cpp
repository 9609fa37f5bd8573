#include "core/host_chunks.hpp"
#include "fit/lane_pool.hpp"
#include "hcal/hit_source.hpp"

namespace fedreco::hcal {
namespace {

using lanes::Floats;
using lanes::Ints;
using lanes::width;

/// The most hits that one thread takes at once. A larger chunk wastes less at its end, where the slowest fits run
/// alone.
constexpr std::size_t lane_chunk = 2048;

/// What is known of a hit before its fit.
struct Started {
  Ints row;
  Ints detid;
  Ints flags;
  Floats energy_m0;

  [[nodiscard]] Hit hit(int lane) const {
    return {static_cast<std::uint32_t>(detid[lane]), 0, energy_m0[lane], no_value, no_value,
            static_cast<std::uint32_t>(flags[lane])};
  }
};

struct Waiting {
  Started started;
  MahiInput<Floats> input;
};

struct State {
  Started started;
  Mahi<Floats> fit;
};

/// Channels whose eight samples lie around the usual sample of interest, one per lane.
class Group {
 public:
  [[nodiscard]] int size() const { return size_; }

  void add(std::size_t row, const Channel& channel, const Cell& cell) {
    const ChannelWords words = channel.words();
    const int first = channel.soi - usual_soi;
    const Hit hit = empty_hit(channel, cell);
    cells_.cells[size_] = &cell;
    rows_[size_] = static_cast<std::int32_t>(row);
    detids_[size_] = static_cast<std::int32_t>(hit.detid);
    flags_[size_] = static_cast<std::int32_t>(hit.flags);
    // The gather only moves bits, so it can take two samples as one float.
    words_[size_] = reinterpret_cast<const float*>(words.start + 1 + first);
    first_capids_[size_] = words.flavour() <= Flavour::marked_endcap ? words.sample(first, Flavour::endcap).capid : -1;
    if (words.is_qie8()) {
      const Codes<std::int32_t> codes = codes_of(words, words.flavour(), first, mahi_samples);
      for (int i = 0; i < mahi_samples; ++i)
        as_barrel_[size_][i] = codes.adcs[i] | codes.capids[i] << 10 | (codes.errors != 0 ? 0x2000 : 0);
      words_[size_] = reinterpret_cast<const float*>(&as_barrel_[size_]);
    }
    ++size_;
  }

  /// Empties the group. Returns the bits of the lanes that need a fit.
  __attribute__((noinline)) unsigned start(const Calibration& calibration, Waiting& fits) {
    for (int lane = size_; lane < width; ++lane) {
      cells_.cells[lane] = cells_.cells[0];
      words_[lane] = words_[0];
    }
    const Charges<Floats> charges({}, codes(), cells_, calibration.bins.data());
    fits.started = {lanes::load(&rows_), lanes::load(&detids_), lanes::load(&flags_) | charges.flags, Floats{}};
    const Ints is_sound = (charges.flags & std::int32_t{flag::stuck}) == 0;
    const Method0 method0(charges, cells_, calibration.pulses.data(), calibration.settings);
    fits.started.energy_m0 = is_sound ? method0.energy : Floats{};
    const Ints needs_fit = make_mahi_input(charges, cells_, calibration.settings, fits.input);
    return lanes::bits(is_sound & needs_fit & (lanes::count_from(0) < std::exchange(size_, 0)));
  }

 private:
  /// The values are those of codes_of.
  [[nodiscard]] Codes<Ints> codes() const {
    const std::array<Floats, 4> pairs = lanes::gather_four<Floats>(words_, 0);
    const Ints first_capid = lanes::load(&first_capids_);
    Codes<Ints> codes{};
    for (int i = 0; i < mahi_samples; ++i) {
      const Ints word = Ints(pairs[i / 2]) >> (i % 2 * 16);
      codes.adcs[i] = word & 0xFF;
      codes.capids[i] = (first_capid < 0 ? word >> 10 : first_capid + i) & 3;
      codes.errors |= word;
    }
    codes.errors &= (first_capid < 0) & 0x2000;
    return codes;
  }

  using List = std::array<std::int32_t, width>;
  CellsOf<Floats> cells_{};
  lanes::RowsOf<Floats> words_{};
  List rows_{};
  List detids_{};
  List flags_{};
  List first_capids_{};  // Negative if each sample holds its capid.
  std::array<std::array<std::uint16_t, mahi_samples>, width> as_barrel_{};
  int size_ = 0;
};

/// Goes through a chunk of rows. It stores the hits that need no fit, and hands out the others.
class FitQueue {
 public:
  FitQueue(const HitSource& source, std::size_t first, std::size_t end, const Calibration& calibration)
      : source_(source), calibration_(calibration), row_(first), end_(end) {}

  /// Returns the bits of the lanes that got a fit.
  __attribute__((noinline)) unsigned load(State& state) {
    unsigned busy = 0;
    while (busy != lanes::all && (waiting_busy_ != 0 || row_ < end_ || group_.size() > 0)) {
      if (waiting_busy_ == 0) take_rows();
      if (waiting_busy_ == 0) continue;
      const fit::LaneMove move(busy, waiting_busy_);
      move.apply(state.started, waiting_.started);
      move.apply(state.fit.input, waiting_.input);
    }
    if (busy == 0) return 0;
    state.fit.start(calibration_);
    return busy;
  }

  /// Each pass prefetches only a few channels, because a CPU drops prefetches when its queue is full.
  void prefetch() {
    prefetched_ = std::max(prefetched_, row_);
    for (const std::size_t end = std::min({prefetched_ + width / 2 + 1, row_ + 3 * std::size_t{width}, end_});
         prefetched_ < end; ++prefetched_)
      prefetch(source_.channel(prefetched_));
  }

 private:
  void prefetch(const Channel& channel) const {
    __builtin_prefetch(channel.start);
    const Cell& cell = channel.route.kind == Route::Kind::central ? central_cell(channel, calibration_)
                       : is_summed(channel)                       ? summed_cell(channel, calibration_)
                                                                  : calibration_.anodes(channel.route.cell);
    lanes::prefetch(std::span(&cell, 1));
  }

  /// Takes rows until a group is full, or until an unusual channel needs a fit.
  void take_rows() {
    while (row_ < end_ && group_.size() < width) {
      const std::size_t row = row_++;
      const Channel& channel = source_.channel(row);
      if (channel.route.kind == Route::Kind::central && channel.soi >= usual_soi &&
          Window::of(channel.words(), channel.soi).count == mahi_samples) {
        group_.add(row, channel, central_cell(channel, calibration_));
      } else if (take_alone(row, channel)) {
        return;
      }
    }
    if (group_.size() == 0) return;
    const unsigned taken = lanes::all >> (width - group_.size());
    waiting_busy_ = group_.start(calibration_, waiting_);
    for (unsigned rest = taken & ~waiting_busy_; rest != 0; rest &= rest - 1)
      source_.store(waiting_.started.row[std::countr_zero(rest)], waiting_.started.hit(std::countr_zero(rest)));
  }

  __attribute__((noinline)) bool take_alone(std::size_t row, const Channel& channel) {
    constexpr std::size_t ahead = 16;
    prefetch(source_.channel(std::min(row + ahead, end_ - 1)));
    Hit hit;
    MahiInput<float> input;
    if (!source_.start(row, channel, calibration_, hit, input)) {
      source_.store(row, hit);
      return false;
    }
    waiting_.started = {lanes::splat<Ints>(row), lanes::splat<Ints>(hit.detid), lanes::splat<Ints>(hit.flags),
                        lanes::splat<Floats>(hit.energy_m0)};
    std::ranges::transform(input.values, waiting_.input.values.begin(), lanes::splat<Floats, float>);
    waiting_busy_ = 1;
    return true;
  }

  const HitSource& source_;
  const Calibration& calibration_;
  std::size_t row_;
  std::size_t end_;
  std::size_t prefetched_ = 0;
  Group group_;
  Waiting waiting_{};
  unsigned waiting_busy_ = 0;
};

__attribute__((noinline)) Ints pass(State& state, const Calibration& calibration, bool is_first) {
  return state.fit.pass(calibration, is_first);
}

__attribute__((noinline)) void finish(const State& state, unsigned finished, const HitSource& source,
                                      const Calibration& calibration) {
  for (; finished != 0; finished &= finished - 1) {
    const int lane = std::countr_zero(finished);
    Hit hit = state.started.hit(lane);
    if (finish_central_hit(state.fit.input, state.fit.result, lane, calibration, hit)) {
      hit.time = correlation_time<Floats>(state.fit.input.in_lane(lane),
                                          in_time_amplitude(state.fit.input, state.fit.result, lane), calibration);
    }
    source.store(state.started.row[lane], hit);
  }
}

}  // namespace

void build_hits_in_lanes(const ExecSpace& exec, const HitSource& source, const Calibration& calibration) {
  const auto build_chunk = [&](std::size_t first, std::size_t count) {
    FitQueue queue(source, first, first + count, calibration);
    fit::fit_in_lanes<State>(
        [&](State& state) { return queue.load(state); },
        [&](State& state, bool is_first) {
          queue.prefetch();
          return pass(state, calibration, is_first);
        },
        [&](const State& state, unsigned finished) { finish(state, finished, source, calibration); });
  };
  for_each_host_chunk("fedreco::hcal::build_hits::lanes", exec, source.channel_of_hit.size(), lane_chunk, build_chunk);
}

}  // namespace fedreco::hcal
