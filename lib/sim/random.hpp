#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace fedreco::sim {

/// The C++ standard fixes the output of a random engine, but not that of a distribution. The distributions are written
/// out here, so that a seed gives the same events with any C++ library.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : engine_(seeded(seed, stream)) {}

  /// The value is above 0 and below 1.
  double uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  int below(int end) { return static_cast<int>(uniform() * end); }
  double exponential() { return -std::log(uniform()); }

  /// A Gaussian with mean 0 and standard deviation 1.
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// A gamma distribution with mean 1.
  double gamma(int shape) {
    double product = 1;
    for (int i = 0; i < shape; ++i) product *= uniform();
    return -std::log(product) / shape;
  }

  /// A positive factor with mean 1 and about that relative width.
  double smearing(double width) { return std::exp(width * normal() - width * width / 2); }

  /// 64 random bits.
  std::uint64_t bits() { return engine_(); }

  int poisson(double mean) {
    int count = 0;
    for (double sum = exponential(); sum < mean; sum += exponential()) ++count;
    return count;
  }

 private:
  static std::mt19937_64 seeded(std::uint64_t seed, std::uint64_t stream) {
    std::seed_seq sequence{seed, seed >> 32U, stream, stream >> 32U};
    return std::mt19937_64(sequence);
  }

  std::mt19937_64 engine_;
};

}  // namespace fedreco::sim
