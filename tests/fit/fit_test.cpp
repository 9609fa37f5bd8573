#include <gtest/gtest.h>

#include <numeric>

#include "core/simd/power.hpp"
#include "daq/crc32.hpp"
#include "fit/correlation.hpp"
#include "fit/guess.hpp"
#include "sim/random.hpp"

namespace fedreco::fit {
namespace {

constexpr int size = 6;
using Equations = NormalEquations<double, size>;

/// The columns are nearly alike, as neighbouring pulses are. With `twins`, two columns are equal.
Equations random_equations(sim::Random& random, bool twins) {
  Equations equations{};
  for (int sample = 0; sample < 8; ++sample) {
    Vector<double, size> row{};
    const double common = random.normal();
    for (double& element : row) element = common + 0.2 * random.normal();
    if (twins) row[4] = row[1];
    const double data = 3 * common + random.normal();
    for (int i = 0; i < size; ++i) {
      equations.vector[i] += row[i] * data;
      for (int j = 0; j <= i; ++j) equations.matrix(i, j) += row[i] * row[j];
    }
  }
  return equations;
}

TEST(Nnls, MeetsTheConditionsOfTheMinimumFromAnyStart) {
  sim::Random random(1, 0);
  int bound = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const Equations equations = random_equations(random, trial % 5 == 0);
    Vector<double, size> x{};
    for (double& element : x) element = random.below(2);
    if (trial % 3 == 0) guess_non_negative(equations, {.first = 2, .sweeps = 3, .has_lookalikes = trial % 2 == 0}, x);
    solve_non_negative(equations, x);
    for (int i = 0; i < size; ++i) {
      double gradient = equations.vector[i];
      for (int j = 0; j < size; ++j) gradient -= equations.matrix(i, j) * x[j];
      ASSERT_GE(x[i], 0) << trial;
      ASSERT_LT(x[i] > 0 ? std::abs(gradient) : gradient, 1e-9) << trial;
      bound += x[i] == 0 ? 1 : 0;
    }
  }
  EXPECT_GT(bound, 3000);
}

TEST(Nnls, GuessesWhichOfThreeLookalikesIsAbsent) {
  // Column 1 is nearly the mean of the columns 0 and 2.
  const std::array<Vector<double, 3>, 3> columns{{{1, 0, 0}, {0.5, 0.5, 0.01}, {0, 1, 0}}};
  for (const double third_sample : {-0.1, 0.1}) {
    const Vector<double, 3> data{1, 2, third_sample};
    NormalEquations<double, 3> equations{};
    for (int i = 0; i < 3; ++i) {
      equations.vector[i] = std::inner_product(data.begin(), data.end(), columns[i].begin(), 0.0);
      for (int j = 0; j <= i; ++j)
        equations.matrix(i, j) = std::inner_product(columns[i].begin(), columns[i].end(), columns[j].begin(), 0.0);
    }
    Vector<double, 3> guess;
    guess_non_negative(equations, {.first = 2, .sweeps = 5, .has_lookalikes = true}, guess);
    Vector<double, 3> solution{};
    solve_non_negative(equations, solution);
    EXPECT_EQ(solution[third_sample < 0 ? 1 : 0], 0);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(guess[i] > 0, solution[i] > 0) << i << " with " << third_sample;
  }
}

TEST(Nnls, EndsOnNumbersThatAreNotFinite) {
  sim::Random random(2, 0);
  Equations equations = random_equations(random, false);
  equations.matrix(2, 1) = equations.vector[3] = std::nan("");
  Vector<double, size> x{1, 1, 1, 1, 1, 1};
  solve_non_negative(equations, x);
  EXPECT_FALSE(x[3] > 0);
}

TEST(Cholesky, TellsAMatrixThatIsNotPositiveDefinite) {
  EXPECT_FALSE(root_of_correlation(std::array<float, 10>{1, 0.9F}));
  const std::array<float, 10> by_lag{1, 0.6F, 0.3F, 0.1F};
  const CorrelationRoot root = root_of_correlation(by_lag).value_or(CorrelationRoot{});
  for (int lag = 0; lag < correlation_lags; ++lag) {
    double product = 0;
    for (int k = 0; k < correlation_lags; ++k) product += root[9][k] * root[9 - lag][k];
    EXPECT_NEAR(product, by_lag[lag], 1e-6);
  }
}

TEST(LaneLogarithm, AgreesWithTheMathsLibrary) {
  sim::Random random(3, 0);
  for (int trial = 0; trial < 10'000; ++trial) {
    const auto x = static_cast<float>(random.uniform(-50, 50));
    const float power = std::exp2(x);
    ASSERT_NEAR(lanes::exp2(x) / std::exp2(double{x}), 1, 3e-7);
    ASSERT_NEAR(lanes::log2(power), std::log2(double{power}), 3e-7 * std::max(1.0F, std::abs(x)));
  }
}

TEST(LanePower, AgreesWithTheMathsLibrary) {
  sim::Random random(5, 0);
  for (int trial = 0; trial < 200; ++trial) {
    const double exponent = random.uniform(0.5, 5);
    const auto table = lanes::PowerTable::of(exponent);
    for (int point = 0; point < 100; ++point) {
      const auto base = static_cast<float>(std::exp2(random.uniform(-23, 17)));
      ASSERT_NEAR(lanes::power(base, table) / std::pow(base, exponent), 1, 1e-6) << base << " ^ " << exponent;
    }
    for (const float base : {0x1.Fp-24F, 0.0F, -3.0F, std::nanf("")}) ASSERT_EQ(lanes::power(base, table), 0) << base;
  }
}

template <int Threads>
std::uint32_t crc_shared_among(const std::uint64_t* words, std::size_t units) {
  std::uint32_t sum = 0;
  for (int skip = 0; skip < Threads; ++skip)
    sum ^= daq::crc32::strided_share<Threads>(0x12345678, words, 3, units, skip);
  return sum;
}

TEST(Crc32, SharesAddUpToZlibs) {
  sim::Random random(4, 0);
  std::array<std::uint64_t, 100> words{};
  for (std::uint64_t& word : words) word = random.bits();
  for (const std::size_t units : {1, 5, 32, 33, 64, 197}) {
    const std::uint32_t whole = daq::crc32::whole(0x12345678, words.data(), 3, units);
    EXPECT_EQ(crc_shared_among<1>(words.data(), units), whole) << units;
    EXPECT_EQ(crc_shared_among<7>(words.data(), units), whole) << units;
    EXPECT_EQ(crc_shared_among<32>(words.data(), units), whole) << units;
  }
}

}  // namespace
}  // namespace fedreco::fit
