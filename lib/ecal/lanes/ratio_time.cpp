#include <algorithm>

#include "ecal/lanes/fits.hpp"
#include "ecal/ratio_time.hpp"

namespace fedreco::ecal {
namespace {

using lanes::Floats;
using lanes::Ints;

/// The peak time from each pair of samples. An error of 0 marks a pair that gives no time.
struct PairTimes {
  fit::Vector<Floats, pair_count> time;
  fit::Vector<Floats, pair_count> error;
  fit::Vector<Floats, pair_count> chi2;
  int count = 0;
};

/// The usable pairs differ from lane to lane. They are packed into full vectors, because chi2 is costly to compute.
void add_chi2(PairTimes& pairs, const WeightedSamples<Floats>& weighted, const Part& part) {
  using List = std::array<std::int32_t, (pair_count + 1) * lanes::width>;
  List times;
  List owners;
  List chi2s;
  int count = 0;
  for (int pair = 0; pair < pairs.count; ++pair) {
    const unsigned usable = lanes::bits(pairs.error[pair] > 0.0F);
    lanes::append(times.data(), count, Ints(pairs.time[pair]), usable);
    count = lanes::append(owners.data(), count, lanes::count_from(0), usable);
  }
  lanes::store(&times[count], Ints{});
  lanes::store(&owners[count], Ints{});
  for (int first = 0; first < count; first += lanes::width) {
    const Ints owner = lanes::load(&owners[first]);
    WeightedSamples<Floats> own;
    for (int i = 0; i < sample_count; ++i) {
      own.signal[i] = Floats(lanes::permute(Ints(weighted.signal[i]), owner));
      own.weight[i] = Floats(lanes::permute(Ints(weighted.weight[i]), owner));
    }
    lanes::store(&chi2s[first], Ints(own.fit_pulse(Floats(lanes::load(&times[first])), part).chi2));
  }
  lanes::store(&chi2s[count], Ints{});
  for (int pair = 0, first = 0; pair < pairs.count; ++pair) {
    const Ints usable = pairs.error[pair] > 0.0F;
    pairs.chi2[pair] = Floats(lanes::permute(lanes::load(&chi2s[first]), lanes::running_sum(-usable) - 1));
    first += std::popcount(lanes::bits(usable));
  }
}

PairMeans<Floats> average_in_lanes(const TimingSamples<Floats>& samples, const WeightedSamples<Floats>& weighted,
                                   const Part& part) {
  PairMeans<Floats> means;
  PairTimes pairs;
  for (int j = 1; j < sample_count; ++j) {
    if (!lanes::any(samples.signal(j) > 1.0F)) continue;
    const LaterSample<Floats> later(samples, j);
    for (int i = 0; i < j; ++i) {
      if (!lanes::any(lanes::min(samples.signal(i), later.signal) > 1.0F)) continue;
      const SampleRatio<Floats> pair(samples, i, later, part);
      if (!lanes::any(pair.is_usable)) continue;
      const auto [time, error] = pair.peak_time(part);
      pairs.time[pairs.count] = time;
      pairs.error[pairs.count++] = error;
      if (j == i + 1) pair.add_polynomial_time(part, means.of_neighbours);
    }
  }
  add_chi2(pairs, weighted, part);
  const auto unused = fit::splat<Floats>(no_chi2);
  Floats least = unused;
  for (int pair = 0; pair < pairs.count; ++pair) {
    pairs.chi2[pair] = pairs.error[pair] > 0.0F && pairs.chi2[pair] > 0.0F ? pairs.chi2[pair] : unused;
    least = lanes::min(pairs.chi2[pair], least);
  }
  for (int pair = 0; pair < pairs.count; ++pair) {
    const Floats chi2 = pairs.chi2[pair];
    const Ints counts = chi2 < unused && chi2 - least < PairMeans<Floats>::chi2_window;
    means.of_best.add_if(counts, pairs.time[pair], pairs.error[pair]);
  }
  return means;
}

/// Takes at most one digi per lane. The digis must be all in the barrel, or all in the endcaps.
void find_times(std::span<const Digi> digis, const Calibration& calibration, const Part& part,
                std::span<PeakTime> times) {
  std::array<TimingSamples<float>, lanes::width> own;
  lanes::RowsOf<Floats> rows;
  for (std::size_t lane = 0; lane < lanes::width; ++lane) {
    if (lane < digis.size())
      own[lane] = timing_samples(digis[lane].samples, calibration.crystals(digis[lane].crystal), part);
    rows[lane] = own[std::min(lane, digis.size() - 1)].values.data();
  }
  TimingSamples<Floats> samples;
  lanes::gather_rows(rows, samples.values);
  const auto weighted = WeightedSamples<Floats>::of(samples);
  const auto [time, error] = ratio_time(samples, weighted, average_in_lanes(samples, weighted, part), part);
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
