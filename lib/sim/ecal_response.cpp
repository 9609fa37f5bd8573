#include "sim/ecal_response.hpp"

#include <algorithm>
#include <map>

namespace fedreco::sim {
namespace {

using ecal::Constant;

constexpr double barrel_eta = 1.479;
constexpr double endcap_eta = 3.0;
constexpr double endcap_crystals_from_vertex = 320 / 2.9;

// Tuned to give 6,000 digis at pile-up 60.
constexpr double showers_per_collision = 50;
constexpr double soft_transverse_gev = 0.35;
constexpr double hard_showers = 8;
constexpr double noise_crystals = 1500;
constexpr double full_readout_gev = 10;

struct Deposit {
  double gev = 0;
  bool is_forced = false;  ///< Selective readout sends the crystal even if its signal is small.
};

/// The key is ElectronicsId::index.
using Deposits = std::map<int, Deposit>;

/// The dense index of the crystal that is (step_a, step_b) crystals away from the impact point, or -1 if there is none.
int crystal_near(double eta, double phi, int step_a, int step_b) {
  if (std::abs(eta) < barrel_eta) {
    const int row = static_cast<int>(85 + eta / barrel_eta * 85) + step_a;
    const int column = (static_cast<int>(phi * 180 / std::numbers::pi) + step_b + 360) % 360;
    return row >= 0 && row < 170 ? 360 * row + column : -1;
  }
  const double radius = endcap_crystals_from_vertex / std::sinh(std::abs(eta));
  const ecal::EndcapId id{static_cast<int>(51 + radius * std::cos(phi)) + step_a,
                          static_cast<int>(51 + radius * std::sin(phi)) + step_b, eta > 0 ? 1 : -1};
  return id.is_valid() ? ecal::barrel_count + id.hashed() : -1;
}

/// The share of a shower's energy in each of its 3 x 3 crystals.
constexpr double share_at(int place) { return place == 4 ? 0.75 : place % 2 == 1 ? 0.05 : 0.0125; }

/// The energy in GeV that soft showers leave in one crystal, for each bunch crossing. A crystal near the beam is hit by
/// several showers.
std::array<double, 10> out_of_time_gev(int crystal, double collisions, Random& random) {
  const std::uint32_t raw = ecal::raw_ids()[crystal];
  const ecal::EndcapId endcap = ecal::EndcapId::of_raw(raw);
  const bool is_barrel = crystal < ecal::barrel_count;
  // The width of the crystal in eta and in phi.
  const double side = is_barrel ? barrel_eta / 85 : 1 / std::hypot(endcap.ix - 50.5, endcap.iy - 50.5);
  const double cosh_eta = is_barrel ? std::cosh(side * ecal::BarrelId::of_raw(raw).ring())
                                    : std::hypot(1, endcap_crystals_from_vertex * side);
  const double showers = showers_per_collision * collisions * 9 * side * side / (4 * std::numbers::pi * endcap_eta);
  std::array<double, 10> gev{};
  for (int i = random.poisson(10 * showers); i > 0; --i) {
    const double share = share_at(random.below(9));
    const double energy = soft_transverse_gev * cosh_eta * share * random.exponential();
    gev[random.below(10)] += energy;
  }
  return gev;
}

void add_shower(double transverse_gev, const ecal::EndcapMap& map, Deposits& deposits, Random& random) {
  const double eta = random.uniform(-endcap_eta, endcap_eta);
  const double phi = random.uniform(0, 2 * std::numbers::pi);
  for (int place = 0; place < 9; ++place) {
    const int crystal = crystal_near(eta, phi, place / 3 - 1, place % 3 - 1);
    if (crystal < 0) continue;
    const int address = map.electronics_of(crystal).index();
    deposits[address].gev += transverse_gev * std::cosh(eta) * share_at(place) * random.uniform(0.7, 1.3);
    if (transverse_gev < full_readout_gev) continue;
    const int first = address - address % ecal::tower_crystals;
    for (int other = first; other < first + ecal::tower_crystals; ++other) deposits[other].is_forced = true;
  }
}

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

EcalEvent EcalResponse::event(Pileup pileup, std::uint64_t time, Random& random) const {
  Deposits deposits;
  for (int i = random.poisson(showers_per_collision * pileup.in_time); i > 0; --i) {
    add_shower(soft_transverse_gev * random.exponential(), conditions_.map, deposits, random);
  }
  for (int i = random.poisson(std::min<double>(pileup.in_time, hard_showers)); i > 0; --i) {
    add_shower(std::min(full_readout_gev / random.uniform(), 1000.0), conditions_.map, deposits, random);
  }
  // Of the crystals without a shower, only a random subset is simulated, with noise.
  for (int i = random.poisson(noise_crystals * std::min(1.0, 0.1 + pileup.mean / 60)); i > 0; --i)
    deposits[random.below(ecal::ElectronicsId::count)];

  const bool fills_every_crossing = conditions_[Constant::bunch_spacing].of(0)[0] == 25;
  EcalEvent event;
  for (const auto& [address, deposit] : deposits) {
    const int crystal = crystal_at_[address];
    if (crystal < 0) continue;
    std::array<double, 10> amplitudes = out_of_time_gev(crystal, pileup.mean, random);
    for (int crossing = 0; !fills_every_crossing && crossing < 10; crossing += 2) amplitudes[crossing] = 0;
    amplitudes[5] = deposit.gev;
    const double scale = counts_per_gev(crystal, time);
    for (double& amplitude : amplitudes) amplitude *= scale;
    const ecal::Samples samples = digitise(crystal, amplitudes, random);
    if (!deposit.is_forced && !passes_suppression(samples, crystal)) continue;
    event.digis.push_back({static_cast<std::uint32_t>(crystal), samples});
    event.truth.add(ecal::raw_ids()[crystal], deposit.gev);
  }
  return event;
}

}  // namespace fedreco::sim
