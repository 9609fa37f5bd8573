// Each lane of a warp owns one digi. Few of a digi's 45 pairs of samples pass the cuts, and these pairs differ from
// digi to digi. So the warp lists the pairs that pass, and divides the costly work on them evenly among its lanes.

#include "ecal/ratio_time_warps.hpp"

#include "core/warp.hpp"
#include "ecal/ratio_time.hpp"

namespace fedreco::ecal {
namespace {

struct Scratch {
  struct Owner {
    TimingSamples<float> samples;
    fit::Vector<float, sample_count> inverse_errors;
    std::uint32_t crystal;  // This also makes the number of words odd, which avoids bank conflicts.
  };

  struct Pair {
    float time;
    float error;
    float chi2;
  };

  /// The length of the list. It is usually enough for the pairs of all lanes.
  static constexpr int capacity = pair_count + 13 * Warp::width;

  std::array<ModelPulse, 2> models;  ///< Indexed like Calibration::parts.
  std::array<Owner, Warp::width> owners;
  std::array<std::uint16_t, capacity> pair_ids;  ///< lane << 8 | later sample << 4 | earlier sample
  std::array<Pair, capacity> pairs;
};

/// Sets bit j (j - 1) / 2 + i for each usable pair of samples i < j, and averages the times of adjacent samples.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t survey_pairs(const TimingSamples<float>& samples, const Part& part,
                                                       WeightedMean<float>& of_neighbours) {
  std::uint64_t usable = 0;
  FEDRECO_UNROLL
  for (int j = 1; j < sample_count; ++j) {
    const LaterSample<float> later(samples, j);
    FEDRECO_UNROLL
    for (int i = 0; i < j; ++i) {
      const SampleRatio<float> pair(samples, i, later, part);
      usable |= pair.is_usable ? std::uint64_t{1} << fit::triangle_index(j - 1, i) : 0;
      if (j == i + 1 && pair.is_usable) pair.add_polynomial_time(part, of_neighbours);
    }
  }
  return usable;
}

KOKKOS_FORCEINLINE_FUNCTION void list_pairs(std::uint64_t usable, std::uint16_t* pair_ids) {
  FEDRECO_UNROLL
  for (int j = 1; j < sample_count; ++j) {
    FEDRECO_UNROLL
    for (int i = 0; i < j; ++i) {
      if ((usable >> fit::triangle_index(j - 1, i) & 1U) != 0) *pair_ids++ = Warp::lane() << 8 | j << 4 | i;
    }
  }
}

KOKKOS_FORCEINLINE_FUNCTION Scratch::Pair time_pair(const Scratch& scratch, int pair_id,
                                                    const Calibration& calibration) {
  const Scratch::Owner& owner = scratch.owners[pair_id >> 8];
  const Part& part = calibration.part_of(owner.crystal);
  const LaterSample<float> later(owner.samples, pair_id >> 4 & 0xF);
  const UsablePair<float> pair = SampleRatio<float>(owner.samples, pair_id & 0xF, later, part).usable(part);
  const std::array<float, 2> found = pair.peak_time(pair.exponents(part), part);
  const ModelPulse& model = scratch.models[&part - calibration.parts.data()];
  const auto rating = PairRating<float>::of(owner.samples, owner.inverse_errors, model);
  fit::Vector<float, sample_count> shape;
  FEDRECO_UNROLL
  for (int i = 0; i < sample_count; ++i) shape[i] = PairRating<float>::shape_at(i, found[0], rating.decay[i], model);
  return {found[0], found[1], PairRating<float>::chi2(shape, rating.signal, found[1])};
}

KOKKOS_FORCEINLINE_FUNCTION WeightedMean<float> mean_of_best(std::span<const Scratch::Pair> pairs) {
  float least = no_chi2;
  for (const Scratch::Pair& pair : pairs) least = lanes::min(pair.chi2, least);
  WeightedMean<float> mean;
  for (const Scratch::Pair& pair : pairs)
    mean.add_if(pair.chi2 < no_chi2 && pair.chi2 - least < PairMeans<float>::chi2_window, pair.time, pair.error);
  return mean;
}

struct TimeKernel {
  DeviceView<const Digi> digis;
  Calibration calibration;
  DeviceView<PeakTime> times;

  KOKKOS_FUNCTION void operator()(const Warp& warp) const {
    auto& scratch = warp.scratch<Scratch>();
    Scratch::Owner& own = scratch.owners[Warp::lane()];
    const std::size_t row = static_cast<std::size_t>(warp.index()) * Warp::width + Warp::lane();
    // The lanes past the end repeat the last digi.
    const Digi digi = load_wide<8>(digis(Kokkos::min(row, digis.size() - 1)));
    const Part& part = calibration.part_of(digi.crystal);
    const TimingSamples<float> samples = timing_samples(digi.samples, calibration.crystals(digi.crystal), part);
    own = {samples, PairRating<float>::inverse_errors(samples), digi.crystal};
    constexpr int model_floats = sizeof(ModelPulse) / sizeof(float);
    for (int i = Warp::lane(); i < 2 * model_floats; i += Warp::width) {
      reinterpret_cast<float*>(scratch.models.data())[i] =
          reinterpret_cast<const float*>(&calibration.parts(i / model_floats).model)[i % model_floats];
    }
    PairMeans<float> means;
    const std::uint64_t usable = survey_pairs(samples, part, means.of_neighbours);
    const int count = Kokkos::Experimental::popcount_builtin(usable);
    const int end = Warp::running_sum(count);

    // Each round takes the pairs of as many lanes as the list can hold.
    for (int done = 0, total = Warp::from_lane(Warp::width - 1, end); done < total;) {
      const int first = end - count - done;
      const bool is_listed = first >= 0 && first + count <= Scratch::capacity;
      const int listed = Warp::reduce(is_listed ? first + count : 0, [](int a, int b) { return a > b ? a : b; });
      if (is_listed) list_pairs(usable, scratch.pair_ids.data() + first);
      Warp::sync();
      for (int k = Warp::lane(); k < listed; k += Warp::width)
        scratch.pairs[k] = time_pair(scratch, scratch.pair_ids[k], calibration);
      Warp::sync();
      if (is_listed) means.of_best = mean_of_best({scratch.pairs.data() + first, static_cast<std::size_t>(count)});
      Warp::sync();
      done += listed;
    }

    const std::array<float, 2> found = ratio_time(own.samples, means, part);
    if (row < digis.size()) store_wide<8>(times(row), {found[0], found[1]});
  }
};

}  // namespace

void find_times_in_warps(const ExecSpace& exec, DeviceView<const Digi> digis, const Calibration& calibration,
                         DeviceView<PeakTime> times, const Workspace& workspace) {
  launch_warps<Scratch>("fedreco::ecal::ratio_time::warps", exec, warps_for(digis.size()), workspace,
                        TimeKernel{digis, calibration, times});
}

}  // namespace fedreco::ecal
