#include <algorithm>

#include "ecal/lanes/digis.hpp"
#include "ecal/lanes/fits.hpp"
#include "ecal/ratio_time.hpp"

namespace fedreco::ecal {
namespace {

using lanes::Floats;
using lanes::Ints;

/// The usable pairs of samples differ from digi to digi, so they are packed into full vectors for the costly work. They
/// are listed by pair, and then by the lane of their digi.
class PairList {
 public:
  /// Lists the pairs, and averages the times of adjacent samples.
  PairList(const TimingSamples<Floats>& samples, const Part& part, WeightedMean<Floats>& of_neighbours) {
    unsigned with_signal = 0;
    for (int i = 0; i < sample_count; ++i) with_signal |= lanes::any(samples.signal(i) > 1.0F) ? 1U << i : 0;
    int pairs = 0;
    int count = 0;
    for (unsigned laters = with_signal; laters != 0; laters &= laters - 1) {
      const LaterSample<Floats> later(samples, std::countr_zero(laters));
      for (unsigned earliers = with_signal ^ laters; earliers != 0; earliers &= earliers - 1) {
        const SampleRatio<Floats> pair(samples, std::countr_zero(earliers), later, part);
        const UsablePair<Floats> own = pair.usable(part);
        const unsigned chosen = lanes::bits(pair.is_usable);
        const Ints owners = lanes::compress(lanes::count_from(0), chosen);
        owner_.set(count, Floats(owners));
        ratio_.set(count, Floats(lanes::permute(Ints(own.ratio), owners)));
        variance_.set(count, Floats(lanes::permute(Ints(own.variance), owners)));
        earlier_.set(count, own.earlier);
        apart_.set(count, own.apart);
        highest_ratio_.set(count, own.highest_ratio);
        runs_[pairs++] = {count, chosen};
        count += std::popcount(chosen);
        if (pair.apart == 1) pair.add_polynomial_time(part, of_neighbours);
      }
    }
    for (Column* column : {&owner_, &ratio_, &variance_, &earlier_, &apart_, &highest_ratio_})
      column->set(count, fit::splat<Floats>(1));
    pairs_ = pairs;
    count_ = count;
  }

  __attribute__((noinline)) void find_times(const Part& __restrict part) {
    for (int i = 0; i < count_; i += lanes::width) {
      const auto [first, second] = at(i).exponents(part);
      time_.set(i, first);
      error_.set(i, second);
    }
    for (int i = 0; i < count_; i += lanes::width) {
      const auto [time, error] = at(i).peak_time({time_[i], error_[i]}, part);
      time_.set(i, time);
      error_.set(i, error);
    }
  }

  __attribute__((noinline)) void find_chi2s(const TimingSamples<Floats>& samples, const ModelPulse& __restrict model) {
    const auto rating = PairRating<Floats>::of(samples, PairRating<Floats>::inverse_errors(samples), model);
    const auto own = [&](Floats by_digi, int i) { return Floats(lanes::permute(Ints(by_digi), Ints(owner_[i]))); };
    std::array<fit::Vector<Floats, sample_count>, pair_count> shapes;
    for (int i = 0, k = 0; i < count_; i += lanes::width, ++k) {
      FEDRECO_UNROLL
      for (int sample = 0; sample < sample_count; ++sample)
        shapes[k][sample] = PairRating<Floats>::shape_at(sample, time_[i], own(rating.decay[sample], i), model);
    }
    for (int i = 0, k = 0; i < count_; i += lanes::width, ++k) {
      fit::Vector<Floats, sample_count> data;
      for (int sample = 0; sample < sample_count; ++sample) data[sample] = own(rating.signal[sample], i);
      chi2_.set(i, PairRating<Floats>::chi2(shapes[k], data, error_[i]));
    }
  }

  [[nodiscard]] __attribute__((noinline)) WeightedMean<Floats> mean_of_best() const {
    const auto unused = fit::splat<Floats>(no_chi2);
    const auto by_digi = [&](const Column& column, int pair) {
      return Floats(lanes::expand(Ints(column[runs_[pair].first]), runs_[pair].lanes, Ints(unused)));
    };
    fit::Vector<Floats, pair_count> chi2s;
    Floats least = unused;
    for (int pair = 0; pair < pairs_; ++pair) least = lanes::min(chi2s[pair] = by_digi(chi2_, pair), least);
    WeightedMean<Floats> mean;
    for (int pair = 0; pair < pairs_; ++pair) {
      const Ints counts = chi2s[pair] < unused && chi2s[pair] - least < PairMeans<Floats>::chi2_window;
      mean.add_if(counts, by_digi(time_, pair), counts ? by_digi(error_, pair) : fit::splat<Floats>(1));
    }
    return mean;
  }

 private:
  struct Column {
    alignas(Floats) std::array<float, (pair_count + 1) * lanes::width> values;

    Floats operator[](int first) const { return lanes::read<Floats>(&values[first]); }
    void set(int first, Floats vector) { lanes::store_floats(&values[first], vector); }
  };

  /// The entries of one pair of samples.
  struct Run {
    int first;
    unsigned lanes;
  };

  [[nodiscard]] UsablePair<Floats> at(int i) const {
    return {ratio_[i], variance_[i], earlier_[i], apart_[i], highest_ratio_[i]};
  }

  std::array<Run, pair_count> runs_;
  int pairs_;
  int count_;
  Column owner_;  // Holds the bits of integers.
  Column ratio_;
  Column variance_;
  Column earlier_;
  Column apart_;
  Column highest_ratio_;
  Column time_;
  Column error_;
  Column chi2_;
};

PairMeans<Floats> average_in_lanes(const TimingSamples<Floats>& samples, const Part& part) {
  PairMeans<Floats> means;
  PairList pairs(samples, part, means.of_neighbours);
  pairs.find_times(part);
  pairs.find_chi2s(samples, part.model);
  means.of_best = pairs.mean_of_best();
  return means;
}

/// Takes at most one digi per lane. The digis must be all in the barrel, or all in the endcaps.
void find_times(std::span<const Digi> digis, const Calibration& calibration, const Part& part,
                std::span<PeakTime> times) {
  const DigiLanes own(digis, calibration);
  auto samples = TimingSamples<Floats>::plain(own.adc, own.rms);
  const unsigned plain = part.uses_all_samples() ? lanes::bits(own.is_all_gain_12) : 0;
  for (unsigned rest = ~plain & lanes::all >> (lanes::width - digis.size()); rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    const auto one = timing_samples(digis[lane].samples, calibration.crystals(digis[lane].crystal), part);
    for (std::size_t i = 0; i < one.values.size(); ++i) samples.values[i][lane] = one.values[i];
  }
  const auto [time, error] = ratio_time(samples, average_in_lanes(samples, part), part);
  for (std::size_t lane = 0; lane < digis.size(); ++lane) times[lane] = {time[lane], error[lane]};
}

}  // namespace

void find_times_in_lanes(std::span<const Digi> digis, const Calibration& calibration, std::span<PeakTime> times) {
  for (std::size_t first = 0, count = 0; first < digis.size(); first += count) {
    for (std::size_t soon = first + lanes::width; soon < std::min(first + 2 * lanes::width, digis.size()); ++soon) {
      __builtin_prefetch(&calibration.crystals(digis[soon].crystal));
    }
    const Part& part = calibration.part_of(digis[first].crystal);
    const std::size_t most = std::min<std::size_t>(lanes::width, digis.size() - first);
    for (count = 1; count < most && &calibration.part_of(digis[first + count].crystal) == &part;) ++count;
    find_times(digis.subspan(first, count), calibration, part, times.subspan(first, count));
  }
}

}  // namespace fedreco::ecal
