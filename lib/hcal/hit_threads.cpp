// The team schedule, with one thread per hit. The fit is a separate kernel, because it needs all the registers.

#include "core/warp.hpp"
#include "hcal/hit_source.hpp"

namespace fedreco::hcal {
namespace {

/// Stores structs of 32-bit members as a structure of arrays, so that neighbouring threads access neighbouring words.
template <class Record>
class ByMember {
 public:
  ByMember(std::size_t rows, Workspace& workspace)
      : stride_(round_up<std::size_t>(rows, Warp::width)), words_(workspace.take<std::uint32_t>(members * stride_)) {}

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record load(std::size_t row) const {
    Words words;
    FEDRECO_UNROLL
    for (std::size_t k = 0; k < members; ++k) words[k] = words_(k * stride_ + row);
    return lanes::with_bits<Record>(words);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::size_t row, const Record& record) const {
    const auto words = lanes::with_bits<Words>(record);
    FEDRECO_UNROLL
    for (std::size_t k = 0; k < members; ++k) words_(k * stride_ + row) = words[k];
  }

 private:
  static constexpr std::size_t members = sizeof(Record) / sizeof(std::uint32_t);
  using Words = std::array<std::uint32_t, members>;

  std::size_t stride_;
  DeviceView<std::uint32_t> words_;
};

struct Fits {
  HitSource source;
  Calibration calibration;
  DeviceView<bool> needs_fit;
  ByMember<Hit> hits;
  ByMember<MahiInput<float>> inputs;
  ByMember<MahiResult<float>> results;
};

/// Few hits have enough energy to need a correlation time. For each of those, the lanes of the warp share the search
/// over the delays.
template <bool ByDerivative>
struct FinishHits {
  Fits fits;

  KOKKOS_FUNCTION void operator()(const Warp& warp) const {
    const std::size_t first = static_cast<std::size_t>(warp.index()) * Warp::width;
    const std::size_t row = first + Warp::lane();
    Hit hit{};
    float amplitude = 0;
    bool needs_time = false;
    if (row < fits.needs_fit.size()) hit = fits.hits.load(row);
    if (row < fits.needs_fit.size() && fits.needs_fit(row)) {
      const MahiInput<float> input = fits.inputs.load(row);
      const MahiResult<float> result = fits.results.load(row);
      needs_time = finish_central_hit<ByDerivative>(input, result, 0, fits.calibration, hit);
      amplitude = in_time_amplitude(input, result, 0);
    }
    for (Warp::Mask waiting = Warp::ballot(needs_time); waiting != 0; waiting &= waiting - 1) {
      const int lane = Warp::first_in(waiting);
      const BestShift<float> own = best_shift<float>(fits.inputs.load(first + lane), Warp::from_lane(lane, amplitude),
                                                     fits.calibration, Warp::lane(), Warp::width);
      const float best = Warp::reduce(own.correlation, [](float a, float b) { return lanes::max(a, b); });
      const float time = Warp::reduce(own.correlation == best ? own.shift : -no_value,
                                      [](float a, float b) { return lanes::min(a, b); });
      if (lane == Warp::lane()) hit.time = time;
    }
    if (row < fits.needs_fit.size()) fits.source.store(row, hit);
  }
};

}  // namespace

void build_hits_in_threads(const ExecSpace& exec, const HitSource& source, const Calibration& calibration,
                           Workspace& workspace) {
  const std::size_t count = source.channel_of_hit.size();
  const Fits fits{
      source, calibration, workspace.take<bool>(count), {count, workspace}, {count, workspace}, {count, workspace}};
  launch(
      "fedreco::hcal::start_hits", range(exec, count), KOKKOS_LAMBDA(int i) {
        const Channel channel = load_wide(fits.source.channel(i));
        Hit hit;
        MahiInput<float> input;
        const bool needs_fit = fits.source.start(i, channel, fits.calibration, hit, input);
        fits.needs_fit(i) = needs_fit;
        fits.hits.store(i, hit);
        if (needs_fit) fits.inputs.store(i, input);
      });
  launch(
      "fedreco::hcal::mahi", range(exec, count), KOKKOS_LAMBDA(int i) {
        if (fits.needs_fit(i)) fits.results.store(i, fit_mahi(fits.inputs.load(i), fits.calibration));
      });
  if (calibration.settings.time_by_derivative) {
    launch_warps("fedreco::hcal::finish_hits", exec, warps_for(count), workspace, FinishHits<true>{fits});
  } else {
    launch_warps("fedreco::hcal::finish_hits", exec, warps_for(count), workspace, FinishHits<false>{fits});
  }
}

}  // namespace fedreco::hcal
