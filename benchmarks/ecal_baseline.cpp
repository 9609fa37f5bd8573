#include <utility>

#include "baseline_nnls.hpp"
#include "baselines.hpp"

namespace fedreco::baseline {
namespace {

using ecal::Constant;
using Solver = WarmNnls<double, 10>;
using ShapeCovariance = Eigen::Matrix<double, 12, 12>;

FitResult fit(const Solver::Vector& samples, const Solver::Matrix& noise, const Solver::Matrix& pulses,
              const ShapeCovariance& shape) {
  Solver solver;
  FitResult result;
  while (result.passes++ < 50) {
    Solver::Matrix covariance = noise;
    for (int pulse = 0; pulse < 10; ++pulse) {
      if (solver.x[pulse] == 0) continue;
      const int first = std::max(0, pulse - 2);
      const int size = 10 - first;
      covariance.block(first, first, size, size) +=
          solver.x[pulse] * solver.x[pulse] * shape.block(first + 2 - pulse, first + 2 - pulse, size, size);
    }
    const Eigen::LLT<Solver::Matrix> factors(covariance);
    const Solver::Matrix whitened = factors.matrixL().solve(pulses);
    const Solver::Vector data = factors.matrixL().solve(samples);
    solver.solve(whitened.transpose().lazyProduct(whitened), whitened.transpose().lazyProduct(data), 16, 2);
    const double chi2 = (whitened * solver.x - data).squaredNorm();
    if (std::abs(std::exchange(result.chi2, chi2) - chi2) < 1e-3) break;
  }
  result.amplitude = solver.x[5];
  return result;
}

}  // namespace

FitResult multifit(const ecal::Digi& digi, const ecal::Conditions& conditions) {
  const auto crystal = static_cast<int>(digi.crystal);
  const auto pedestals = conditions[Constant::pedestals].of(crystal);
  const auto ratios = conditions[Constant::gain_ratios].of(crystal);
  const auto shape = conditions[Constant::templates].of(crystal);
  const std::array<double, 3> gains{1, ratios[0], double{ratios[0]} * ratios[1]};
  Solver::Vector samples;
  int first_saturated = -1;
  for (int i = 9; i >= 0; --i) {
    const int gain = digi.samples.gain(i);
    samples[i] = (digi.samples.adc(i) - double{pedestals[2 * gain]}) * gains[gain];
    if (digi.samples.gain_id(i) == 0) first_saturated = i;
  }
  if (first_saturated >= 0) return {first_saturated == 5 ? 49140 : samples[5]};
  if (crystal < ecal::barrel_count && !digi.samples.is_all_gain_12()) return {samples[5] / shape[2]};

  const int gain = digi.samples.gain(5);
  const double rms = gains[gain] * pedestals[2 * gain + 1];
  const auto correlation = conditions[Constant::correlations].of(crystal).subspan(10 * gain);
  Solver::Matrix noise;
  Solver::Matrix pulses;
  for (int j = 0; j < 10; ++j) {
    for (int i = 0; i < 10; ++i) {
      noise(i, j) = rms * rms * correlation[std::abs(i - j)];
      pulses(i, j) = i + 2 >= j ? shape[i + 2 - j] : 0;
    }
  }
  return fit(samples, noise, pulses,
             Eigen::Map<const Eigen::Matrix<float, 12, 12>>(conditions[Constant::covariances].of(crystal).data())
                 .cast<double>());
}

}  // namespace fedreco::baseline
