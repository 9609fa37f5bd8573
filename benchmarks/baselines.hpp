#pragma once

// The fits as CMSSW does them: one channel at a time, on fixed-size Eigen matrices. They share no arithmetic with lib.

#include "ecal/digi.hpp"

namespace fedreco::baseline {

struct FitResult {
  double amplitude = 0;
  double chi2 = 0;
  double time = 0;
  int passes = 0;
};

/// In double, at 25 ns spacing, with the default options but for the amplitude error.
FitResult multifit(const ecal::Digi& digi, const ecal::Conditions& conditions);

/// Eight samples of a SiPM, in fC, of which the fourth is the one of interest.
struct MahiChannel {
  std::array<float, 8> signal;
  std::array<float, 8> step;
  std::array<float, 8> width;
  float gain;
  float fc_per_photoelectron;
  float noise_correlation;
};

/// In float, with the default options.
class Mahi {
 public:
  /// The share of a pulse in each ns.
  explicit Mahi(std::span<const double> shape);

  /// The amplitude is in GeV.
  [[nodiscard]] FitResult fit(const MahiChannel& channel) const;

 private:
  [[nodiscard]] std::array<float, 10> shares(float delay) const;
  [[nodiscard]] float correlation_time(const MahiChannel& channel, float amplitude) const;

  std::vector<float> bins_;
  std::vector<float> before_;
  std::vector<float> windows_;
};

}  // namespace fedreco::baseline
