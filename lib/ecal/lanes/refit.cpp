#include "ecal/lanes/fits.hpp"
#include "ecal/multifit.hpp"

namespace fedreco::ecal {
namespace {

using lanes::Doubles;
constexpr std::size_t width = lanes::width_of<Doubles>;

void load(const Multifit<double>& one, std::size_t lane, Multifit<Doubles>& state) {
  for (int i = 0; i < shape_floats; ++i) state.shape[i][lane] = one.shape[i];
  for (int i = 0; i <= sample_count; ++i) state.measured[i][lane] = one.measured[i];
  for (int i = 0; i < sample_count; ++i) state.correlation[i][lane] = one.correlation[i];
}

}  // namespace

void refit_in_lanes(std::span<const Digi> digis, std::span<const std::uint32_t> chosen, const Calibration& calibration,
                    std::span<Amplitude> amplitudes) {
  if (calibration.fit.amplitude_error) {
    for (const std::uint32_t i : chosen) fit_in_double(digis[i], calibration, amplitudes[i]);
    return;
  }
  Multifit<Doubles> state{};
  for (std::size_t first = 0; first < chosen.size(); first += width) {
    const std::size_t count = std::min(width, chosen.size() - first);
    for (std::size_t lane = 0; lane < width; ++lane)
      load(start_multifit<double>(digis[chosen[first + std::min(lane, count - 1)]], calibration), lane, state);
    state.start();
    for (unsigned busy = (1U << count) - 1, passes = 0; busy != 0; ++passes) {
      const auto has_ended = state.pass(calibration, passes == 0);
      for (std::size_t lane = 0; lane < count; ++lane) {
        if ((busy >> lane & 1U) == 0 || has_ended[lane] == 0) continue;
        state.store(static_cast<int>(lane), amplitudes[chosen[first + lane]]);
        busy ^= 1U << lane;
      }
    }
  }
}

}  // namespace fedreco::ecal
