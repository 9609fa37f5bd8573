#include <algorithm>

#include "ecal/fit_lanes.hpp"
#include "ecal/ratio_time.hpp"

namespace fedreco::ecal {
namespace {

using lanes::Floats;
using lanes::Ints;

/// Each lane can use other pairs, so the usable ones are packed into full vectors for the costly part.
void add_chi2(PairTimes<Floats>& pairs, const WeightedSamples<Floats>& weighted, const Part& part) {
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

/// At most a vector of digis, of one part.
void find_times(std::span<const Digi> digis, const Calibration& calibration, const Part& part,
                std::span<PeakTime> times) {
  std::array<TimingSamples<float>, lanes::width> own;
  lanes::RowsOf<Floats> rows;
  for (std::size_t lane = 0; lane < lanes::width; ++lane) {
    if (lane < digis.size())
      own[lane] = timing_samples(digis[lane].samples, calibration.crystals[digis[lane].crystal], part);
    rows[lane] = own[std::min(lane, digis.size() - 1)].values.data();
  }
  TimingSamples<Floats> samples;
  lanes::gather_rows(rows, samples.values);
  const auto [time, error] =
      ratio_time(samples, part, [&](auto& pairs, const auto& weighted) { add_chi2(pairs, weighted, part); });
  for (std::size_t lane = 0; lane < digis.size(); ++lane) times[lane] = {time[lane], error[lane]};
}

}  // namespace

void find_times_in_lanes(std::span<const Digi> digis, const Calibration& calibration, std::span<PeakTime> times) {
  for (std::size_t first = 0, count = 0; first < digis.size(); first += count) {
    for (std::size_t soon = first + lanes::width; soon < std::min(first + 2 * lanes::width, digis.size()); ++soon) {
      __builtin_prefetch(&calibration.crystals[digis[soon].crystal]);
    }
    const Part& part = calibration.part_of(digis[first].crystal);
    const std::size_t most = std::min<std::size_t>(lanes::width, digis.size() - first);
    for (count = 1; count < most && &calibration.part_of(digis[first + count].crystal) == &part;) ++count;
    find_times(digis.subspan(first, count), calibration, part, times.subspan(first, count));
  }
}

}  // namespace fedreco::ecal
