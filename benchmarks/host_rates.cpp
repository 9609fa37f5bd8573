// Measures the peak arithmetic rate and memory bandwidth of one core. They give a lower limit on each step's time.

#include <numeric>

#include "core/simd/math.hpp"
#include "rounds.hpp"

namespace fedreco::benchmark {
namespace {

using lanes::Floats;

/// Runs enough independent chains of multiply-adds to fill every pipeline. The chains are separate arguments, because
/// GCC would keep an array in memory.
template <class... Chain>
__attribute__((noinline)) Floats run_chains(int steps, Floats factor, Chain... chains) {
  for (int step = 0; step < steps; ++step) ((chains = lanes::fma(chains, factor, factor)), ...);
  return (chains + ...);
}

template <int... Chain>
double multiply_adds_per_second(std::integer_sequence<int, Chain...> /*chains*/) {
  constexpr int steps = 20'000'000;
  const volatile float half = 0.5F;
  const Stopwatch watch;
  [[maybe_unused]] const volatile float used =
      run_chains(steps, lanes::splat<Floats>(half), lanes::splat<Floats>(half + Chain)...)[0];
  return static_cast<double>(steps) * sizeof...(Chain) * lanes::width / watch.seconds();
}

double bytes_per_second(const std::vector<std::uint64_t>& words) {
  const Stopwatch watch;
  const volatile std::uint64_t used = std::accumulate(words.begin(), words.end(), std::uint64_t{0});
  return static_cast<double>(used * sizeof words[0]) / watch.seconds();
}

}  // namespace

bool run_host_rates(int rounds) {
  const std::vector<std::uint64_t> ones(std::size_t{1} << 26U, 1);
  Rounds figures;
  for (int round = 0; round < rounds; ++round) {
    figures.add("billion multiply-adds/s", 1e-9 * multiply_adds_per_second(std::make_integer_sequence<int, 12>()));
    figures.add("GB/s read from memory", 1e-9 * bytes_per_second(ones));
  }
  fmt::print("One core, {} lanes of floats\n", lanes::width);
  figures.print();
  return true;
}

}  // namespace fedreco::benchmark
