#pragma once

// The fits as CMSSW does them: one channel at a time, on fixed-size Eigen matrices. They share no arithmetic with lib.

#include "ecal/digi.hpp"

namespace fedreco::baseline {

struct FitResult {
  double amplitude = 0;
  double chi2 = 0;
  int passes = 0;
};

/// In double, at 25 ns spacing, with the default options but for the amplitude error.
FitResult multifit(const ecal::Digi& digi, const ecal::Conditions& conditions);

}  // namespace fedreco::baseline
