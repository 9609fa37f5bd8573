#include <algorithm>
#include <cmath>

#include "baseline_nnls.hpp"
#include "baselines.hpp"

namespace fedreco::baseline {
namespace {

using Solver = WarmNnls<float, 8>;
constexpr int soi = 3;

float slew(float charge) { return std::clamp(11.977461F - 1.5610227F * std::log(std::max(charge, 1.0F)), 0.0F, 10.0F); }

Solver::Matrix noise_of(const MahiChannel& channel) {
  Solver::Matrix noise = Solver::Matrix::Zero();
  for (int i = 0; i < 8; ++i) {
    const float signal = channel.signal[i];
    noise(i, i) = channel.step[i] * channel.step[i] / 12 + channel.width[i] * channel.width[i] +
                  (signal > channel.width[i] ? signal * channel.fc_per_photoelectron : 0);
    if (i > 0) noise(i, i - 1) = noise(i - 1, i) = channel.noise_correlation * channel.width[i] * channel.width[i - 1];
  }
  return noise;
}

}  // namespace

Mahi::Mahi(std::span<const double> shape) {
  for (int bin = 0; bin < 300; ++bin) {
    const auto at = [&](int index) { return static_cast<float>(shape[std::min(index, 255)]); };
    bins_.push_back(at(bin));
    before_.push_back(bin == 0 ? 0 : before_.back() + at(bin - 1));
    windows_.push_back(0);
    for (int i = bin; i < bin + 25; ++i) windows_.back() += at(i);
  }
}

std::array<float, 10> Mahi::shares(float delay) const {
  const float place = delay + 92.5F;
  const auto whole = static_cast<int>(std::ceil(place));
  const float rest = static_cast<float>(whole) - place;
  const float fraction = rest < 0.5F ? rest + 0.5F : rest - 0.5F;
  int start = 25 - whole % 25 - (rest < 0.5F ? 1 : 0);
  std::array<float, 10> result{};
  result[whole / 25] = before_[start] + fraction * bins_[start];
  for (int k = whole / 25 + 1; k < 10; ++k, start += 25)
    result[k] = windows_[start] + fraction * (bins_[start + 25] - bins_[start]);
  return result;
}

float Mahi::correlation_time(const MahiChannel& channel, float amplitude) const {
  const Eigen::Map<const Eigen::Matrix<float, 6, 1>> data(&channel.signal[1]);
  const float delay = slew(amplitude);
  float best = 0;
  int best_shift = 0;
  for (int shift = -75; shift < 125; ++shift) {
    const auto all = shares(delay + static_cast<float>(shift));
    const Eigen::Map<const Eigen::Matrix<float, 6, 1>> pulse(&all[2]);
    const float likeness = pulse.dot(data) / pulse.norm();
    if (!(likeness > best)) continue;
    best = likeness;
    best_shift = shift;
  }
  return static_cast<float>(best_shift);
}

FitResult Mahi::fit(const MahiChannel& channel) const {
  const Eigen::Map<const Solver::Vector> data(channel.signal.data());
  if (data[soi] <= 0 || data.sum() <= 0) return {};
  const Solver::Matrix noise = noise_of(channel);
  Solver::Matrix pulses = Solver::Matrix::Zero();
  std::array<Solver::Matrix, 8> covariances;
  for (int pulse = 0; pulse < 8; ++pulse) {
    if (data[pulse] <= 0) continue;
    const auto column = [&](float delay) {
      const auto all = shares(delay);
      Solver::Vector values = Solver::Vector::Zero();
      for (int i = std::max(0, pulse - soi); i < std::min(8, 8 + pulse - soi); ++i) values[i] = all[i - pulse + 4];
      return values;
    };
    const float delay = slew(data[pulse]);
    pulses.col(pulse) = column(delay);
    const Solver::Vector late = column(delay + 2.5F) - pulses.col(pulse);
    const Solver::Vector early = column(delay - 2.5F) - pulses.col(pulse);
    covariances[pulse] = (late * late.transpose() + early * early.transpose()) / 2;
  }

  Solver solver;
  FitResult result;
  std::array<float, 2> last{9999, 9999};
  while (result.passes++ < 499) {
    Solver::Matrix covariance = noise;
    for (int pulse = 0; pulse < 8; ++pulse) {
      if (solver.x[pulse] != 0) covariance += solver.x[pulse] * solver.x[pulse] * covariances[pulse];
    }
    const Eigen::LLT<Solver::Matrix> factors(covariance);
    const Solver::Matrix whitened = factors.matrixL().solve(pulses);
    const Solver::Vector white_data = factors.matrixL().solve(data);
    solver.solve(whitened.transpose().lazyProduct(whitened), whitened.transpose().lazyProduct(white_data), 10, 10);
    const float chi2 = (whitened * solver.x - white_data).squaredNorm();
    if (chi2 == last[1] && chi2 < last[0]) break;
    last = {chi2, last[0]};
    if (std::abs(last[0] - last[1]) < 1e-3F) break;
  }
  result.amplitude = solver.x[soi] * channel.gain;
  result.chi2 = last[0];
  if (result.amplitude >= 5) result.time = correlation_time(channel, solver.x[soi]);
  return result;
}

}  // namespace fedreco::baseline
