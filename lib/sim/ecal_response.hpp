#pragma once

#include "ecal/conditions.hpp"
#include "ecal/digi.hpp"
#include "fit/correlation.hpp"
#include "sim/deposits.hpp"
#include "sim/random.hpp"

namespace fedreco::sim {

struct EcalEvent {
  std::vector<ecal::Digi> digis;  ///< In the order of readout.
  TrueEnergies truth;
};

/// Simulates the response of the crystals and their electronics under the given conditions.
class EcalResponse {
 public:
  explicit EcalResponse(ecal::Conditions conditions = {});

  [[nodiscard]] const ecal::Conditions& conditions() const { return conditions_; }
  [[nodiscard]] EcalEvent event(const Crossings& crossings, std::uint64_t time, Random& random) const;

  /// The amplitudes are in ADC counts at gain 12, for the bunch crossings from -5 to 4.
  [[nodiscard]] ecal::Samples digitise(int crystal, const std::array<double, 10>& amplitudes, Random& random) const;

 private:
  /// By ElectronicsId::index of a tower's crystals, divided by their number.
  [[nodiscard]] std::vector<bool> towers_read_in_full(const Deposits& deposits) const;
  [[nodiscard]] double counts_per_gev(int crystal, std::uint64_t time) const;

  ecal::Conditions conditions_;
  std::array<fit::CorrelationRoot, 2> noise_roots_{};
  std::vector<int> crystal_at_;  ///< The dense index for each ElectronicsId::index, or -1 if there is no crystal.
};

}  // namespace fedreco::sim
