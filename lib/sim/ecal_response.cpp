#include "sim/ecal_response.hpp"

#include <algorithm>

#include "calo/ecal_geometry.hpp"
#include "sim/crystal_showers.hpp"

namespace fedreco::sim {
namespace {

using ecal::Constant;

/// A crystal with less signal than this would pass the zero suppression only by chance. Of those, a random share is
/// simulated, which gives 6,000 digis at pile-up 60.
constexpr std::array least_signal_gev{0.03, 0.1};
constexpr double chance_of_quiet_crystal = 0.16;
/// The selective readout sends the whole tower of a crystal that has more transverse energy.
constexpr double full_readout_gev = 5;

/// Zero suppression compares the peak's height above the first three samples with the thresholds of the 2011
/// simulation.
bool passes_suppression(const ecal::Samples& samples, int crystal) {
  const double rise =
      (samples.adc(4) + samples.adc(5) + samples.adc(6) - samples.adc(0) - samples.adc(1) - samples.adc(2)) / 2.65;
  return !samples.is_all_gain_12() || rise >= (crystal < ecal::barrel_count ? 2.25 : 3.75);
}

double value_at(std::span<const float> values, std::span<const std::uint64_t> times, std::uint64_t time) {
  const std::size_t first = time < times[1] ? 0 : 1;
  const auto since = [&](std::uint64_t later) {
    return static_cast<double>(static_cast<std::int64_t>(later - times[first]));
  };
  return values[first] + since(time) / since(times[first + 1]) * (values[first + 1] - values[first]);
}

}  // namespace

EcalResponse::EcalResponse(ecal::Conditions conditions)
    : conditions_(std::move(conditions)), crystal_at_(ecal::ElectronicsId::count, -1) {
  conditions_[Constant::correlations].check();
  for (const auto part : {ecal::Subdetector::barrel, ecal::Subdetector::endcap}) {
    noise_roots_.at(static_cast<std::size_t>(part)) =
        fit::root_of_correlation(conditions_[Constant::correlations].of(part)).value_or(fit::CorrelationRoot{});
  }
  for (int crystal = 0; crystal < ecal::crystal_count; ++crystal)
    crystal_at_[conditions_.map.electronics_of(crystal).index()] = crystal;
}

double EcalResponse::counts_per_gev(int crystal, std::uint64_t time) const {
  const auto scalar = [&](Constant constant) -> double { return conditions_[constant].of(crystal)[0]; };
  const auto relative = [&](Constant constant) {
    const auto times =
        std::span(conditions_[constant].times)
            .subspan((conditions_.map.laser_region_of(crystal) - 1) * ecal::laser_points, ecal::laser_points);
    return value_at(conditions_[constant].of(crystal), times, time) / scalar(Constant::laser_reference);
  };
  const double response = relative(Constant::laser);  // It is NaN if the conditions have no laser times.
  const double linear = relative(Constant::linear);
  const double transparency =
      std::isfinite(response) ? std::pow(response / linear, scalar(Constant::laser_alpha)) * linear : 1;
  return transparency / scalar(Constant::adc_to_gev) / scalar(Constant::intercalib);
}

ecal::Samples EcalResponse::digitise(int crystal, const std::array<double, 10>& amplitudes, Random& random) const {
  constexpr int switch_at = 4079;
  constexpr int hold = 5;
  const auto shape = conditions_[Constant::templates].of(crystal);
  const auto pedestals = conditions_[Constant::pedestals].of(crystal);
  const auto ratios = conditions_[Constant::gain_ratios].of(crystal);
  const std::array<double, 3> gains{1, ratios[0], double{ratios[0]} * ratios[1]};
  const fit::CorrelationRoot& root = noise_roots_.at(static_cast<std::size_t>(ecal::subdetector_of(crystal)));
  std::array<double, ecal::sample_count> white{};
  ecal::Samples samples{};
  // Levels 0 to 2 are the gains, and level 3 is saturation. The front end stays at a level for five samples before it
  // returns to a lower level.
  for (int i = 0, level = 0, kept = 0; i < ecal::sample_count; ++i) {
    white[i] = random.normal();
    double signal = 0;
    double noise = 0;
    for (int pulse = 0; pulse < 10 && pulse <= i + 2; ++pulse) signal += amplitudes[pulse] * shape[i + 2 - pulse];
    for (int k = 0; k <= i; ++k) noise += root[i][k] * white[k];
    const auto counts = [&](int gain) {
      return pedestals[2 * gain] + signal / gains[gain] + noise * pedestals[2 * gain + 1];
    };
    int needed = 0;
    while (needed < 3 && counts(needed) > switch_at) ++needed;
    const int next = needed > level || kept >= hold ? needed : level;
    kept = next == level ? kept + 1 : 1;
    level = next;
    samples.words[i] =
        level == 3
            ? ecal::Samples::word(4095, 0)
            : ecal::Samples::word(static_cast<int>(std::clamp(std::round(counts(level)), 0.0, 4095.0)), level + 1);
  }
  return samples;
}

std::vector<bool> EcalResponse::towers_read_in_full(const Deposits& deposits) const {
  std::vector<bool> is_full(ecal::ElectronicsId::count / ecal::tower_crystals);
  for (int crystal = 0; crystal < ecal::crystal_count; ++crystal) {
    const float gev = deposits.ecal[crystal];
    if (gev > full_readout_gev &&
        gev * calo::nominal::front_of(ecal::raw_ids()[crystal]).sin_theta() > full_readout_gev)
      is_full[conditions_.map.electronics_of(crystal).index() / ecal::tower_crystals] = true;
  }
  return is_full;
}

EcalEvent EcalResponse::event(const Crossings& crossings, std::uint64_t time, Random& random) const {
  constexpr int triggered = 5;
  const std::vector<bool> is_full = towers_read_in_full(crossings.triggered);
  const int spacing = conditions_[Constant::bunch_spacing].of(0)[0] == 25 ? 1 : 2;
  EcalEvent event;
  for (int address = 0; address < ecal::ElectronicsId::count; ++address) {
    const int crystal = crystal_at_[address];
    if (crystal < 0) continue;
    const double gev = crossings.triggered.ecal[crystal];
    const bool is_forced = is_full[address / ecal::tower_crystals];
    const bool is_quiet = gev < least_signal_gev.at(static_cast<std::size_t>(ecal::subdetector_of(crystal)));
    if (!is_forced && is_quiet && random.uniform() > chance_of_quiet_crystal) continue;
    std::array<double, 10> amplitudes{};
    for (int crossing = spacing - 1; crossing < 10; crossing += spacing) {
      const int alike = crystal_in_same_ring(crystal, random);
      amplitudes[crossing] = alike < 0 ? 0 : crossings.other.ecal[alike];
    }
    amplitudes[triggered] = gev;
    const double scale = counts_per_gev(crystal, time);
    for (double& amplitude : amplitudes) amplitude *= scale;
    const ecal::Samples samples = digitise(crystal, amplitudes, random);
    if (!is_forced && !passes_suppression(samples, crystal)) continue;
    event.digis.push_back({static_cast<std::uint32_t>(crystal), samples});
    event.truth.add(ecal::raw_ids()[crystal], gev);
  }
  return event;
}

}  // namespace fedreco::sim
