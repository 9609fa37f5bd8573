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

/// Fits in double, for a bunch spacing of 25 ns. It uses CMSSW's default options, but computes no amplitude error.
FitResult multifit(const ecal::Digi& digi, const ecal::Conditions& conditions);

/// Eight samples of a SiPM, in fC, of which the fourth is the sample of interest.
struct MahiChannel {
  std::array<float, 8> signal;
  std::array<float, 8> step;
  std::array<float, 8> width;
  float gain;
  float fc_per_photoelectron;
  float noise_correlation;
};

/// Fits in float, with the default options.
class Mahi {
 public:
  /// `shape` has the fraction of a pulse's charge that arrives in each ns.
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
