// What one core can do at best, from which the steps' floors follow.

#include <numeric>

#include "core/lane_math.hpp"
#include "rounds.hpp"

namespace fedreco::benchmark {
namespace {

using lanes::Floats;

/// Enough independent chains to fill every pipeline.
double multiply_adds_per_second() {
  constexpr int steps = 20'000'000;
  std::array<Floats, 12> sums{};
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += static_cast<float>(i);
  const auto half = lanes::splat<Floats>(0.5F);
  const campaign::Stopwatch watch;
  for (int step = 0; step < steps; ++step) {
    for (Floats& sum : sums) sum = lanes::fma(sum, half, half);
  }
  [[maybe_unused]] const volatile float used = std::reduce(sums.begin(), sums.end())[0];
  return static_cast<double>(steps) * sums.size() * lanes::width / watch.seconds();
}

double bytes_per_second(const std::vector<std::uint64_t>& words) {
  const campaign::Stopwatch watch;
  const volatile std::uint64_t used = std::accumulate(words.begin(), words.end(), std::uint64_t{0});
  return static_cast<double>(used * sizeof words[0]) / watch.seconds();
}

}  // namespace

bool run_host_rates(int rounds) {
  const std::vector<std::uint64_t> ones(std::size_t{1} << 26U, 1);
  Rounds figures;
  for (int round = 0; round < rounds; ++round) {
    figures.add("billion multiply-adds/s", 1e-9 * multiply_adds_per_second());
    figures.add("GB/s read from memory", 1e-9 * bytes_per_second(ones));
  }
  fmt::print("One core, {} lanes of floats\n", lanes::width);
  figures.print();
  return true;
}

}  // namespace fedreco::benchmark
