#include <gtest/gtest.h>

#include <complex>

#include "pixel/sensor.hpp"
#include "sim/random.hpp"
#include "tracking/broken_line.hpp"
#include "tracking/conditions.hpp"
#include "tracking/position.hpp"

namespace fedreco::tracking {
namespace {

constexpr double gev_per_cm = Field{}.gev_per_cm();

struct Toy {
  double charge_over_pt;
  double cot_theta;
  int hits;
};

/// A track from the origin, scattered as the fit assumes, through sensors that face the beam and measure with errors.
Helix<float> fit_toy(const Toy& toy, double phi, sim::Random& random) {
  constexpr std::array arcs{3.0, 4.0, 4.0, 5.0, 0.0};
  constexpr double error_across = 0.001;
  constexpr double error_along = 0.002;
  const FitConfig config;
  const double path_per_arc = std::hypot(1, toy.cot_theta);
  const auto scattering = [&](double arc) {
    const double material = config.radiation_lengths_per_cm * arc * path_per_arc;
    return config.scattering_factor * material *
           square(0.0136 * toy.charge_over_pt / path_per_arc * (1 + 0.038 * std::log(material)));
  };
  std::complex<double> xy;
  double z = 0;
  double cot_theta = toy.cot_theta;
  ByHit<FitHit<float>> hits{};
  for (int i = 0; i < toy.hits; ++i) {
    const double half_turn = -toy.charge_over_pt * gev_per_cm * arcs.at(i) / 2;
    xy += std::polar(arcs.at(i) * std::sin(half_turn) / half_turn, phi + half_turn);
    z += cot_theta * arcs.at(i);
    phi += 2 * half_turn;
    const std::complex<double> across = std::polar(error_across, std::arg(xy) + std::numbers::pi / 2);
    const std::complex<float> measured(xy + across * random.normal());
    const std::complex<float> axis(across);
    hits.at(i) = {{measured.real(), measured.imag()},
                  static_cast<float>(z + error_along * random.normal()),
                  {axis.real(), axis.imag(), 0},
                  {0, 0, static_cast<float>(error_along)}};
    if (i + 1 == toy.hits) break;
    const double width = std::sqrt(scattering(arcs.at(i + 1)) + (i > 0 ? scattering(arcs.at(i)) : 0));
    phi += width * path_per_arc * random.normal();
    cot_theta += width * path_per_arc * path_per_arc * random.normal();
  }
  if (toy.hits == 3) hits[3] = hits[2];
  return fit_helix(hits, toy.hits == 4, static_cast<float>(gev_per_cm), config);
}

/// The means of the pulls, and the means of their products minus the correlations that the covariance predicts.
template <std::size_t Size>
struct Moments {
  std::array<double, Size> first{};
  std::array<double, Size*(Size + 1) / 2> second{};

  void add(const std::array<double, Size>& residuals, std::span<const float> triangle, double weight) {
    const auto error = [&](std::size_t i) { return std::sqrt(triangle[i * (2 * Size + 1 - i) / 2]); };
    for (std::size_t i = 0, at = 0; i < Size; ++i) {
      first[i] += weight * residuals[i] / error(i);
      for (std::size_t k = i; k < Size; ++k, ++at) {
        second[at] += weight * (residuals[i] * residuals[k] - triangle[at]) / (error(i) * error(k));
      }
    }
  }

  void expect_zero() const {
    for (const double mean : first) EXPECT_NEAR(mean, 0, 0.06);
    for (const double excess : second) EXPECT_NEAR(excess, 0, 0.06);
  }
};

TEST(BrokenLine, HasTheCovarianceAndChi2OfItsOwnModel) {
  constexpr int trials = 10000;
  sim::Random random(1, 0);
  for (const Toy toy : {Toy{1, 0.3, 4}, {-1, 0.3, 4}, {-1.6, -1.2, 4}, {0.06, 2, 4}, {1, 0.5, 3}, {-0.2, -1, 3}}) {
    SCOPED_TRACE(testing::Message() << "q/pT " << toy.charge_over_pt << ", " << toy.hits << " hits");
    Moments<3> circle;
    Moments<2> line;
    double chi2 = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const double phi = random.uniform(-3, 3);
      const Helix<float> fit = fit_toy(toy, phi, random);
      circle.add({std::atan2(fit.direction.y, fit.direction.x) - phi, fit.tip, fit.charge_over_pt - toy.charge_over_pt},
                 fit.cov_circle, 1.0 / trials);
      line.add({fit.cot_theta - toy.cot_theta, fit.zip}, fit.cov_line, 1.0 / trials);
      chi2 += fit.chi2_ndof;
    }
    circle.expect_zero();
    line.expect_zero();
    EXPECT_NEAR(chi2 / trials, 1, 0.06);
  }
}

TEST(BrokenLine, RejectsCoincidentHits) {
  const FitHit<float> near{{3, 0}, 1, {0, 0.001F, 0}, {0, 0, 0.002F}};
  const FitHit<float> far{{9, 0}, 3, {0, 0.001F, 0}, {0, 0, 0.002F}};
  for (const ByHit<FitHit<float>>& hits : {ByHit<FitHit<float>>{near, near, near, near}, {near, near, far, far}}) {
    for (const bool has_four : {false, true})
      EXPECT_FALSE(is_good(fit_helix(hits, has_four, 0.0114F, {}), has_four, {}));
  }
}

TEST(TrackingMath, AgreesWithTheStandardLibrary) {
  for (int i = -1000; i <= 1000; ++i) {
    const float x = static_cast<float>(i) / 1000;
    EXPECT_NEAR(x * lanes::atan_ratio(x), std::atan(x), 2e-7);
    EXPECT_NEAR(coarse_azimuth(std::cos(3.14F * x), std::sin(3.14F * x)), 3.14 * x * 32768 / std::numbers::pi, 2);
    const Vec2<float> direction = Vec2<float>{std::cos(3.1415F * x), std::sin(3.1415F * x)} * std::exp(9 * x);
    EXPECT_NEAR(lanes::azimuth(direction.x, direction.y), std::atan2(double{direction.y}, direction.x), 1e-6);
    const float cot_theta = 100 * x * x * x;
    EXPECT_NEAR(lanes::pseudorapidity(cot_theta), std::asinh(double{cot_theta}), 1e-6);
  }
}

template <class Axis>
void expect_pixels_tile_the_sensor(int rocs, int big_pixels) {
  for (int pixel = 0; pixel < rocs * Axis::roc_pixels; ++pixel) {
    const int pitches = Axis::is_big(pixel) ? 2 : 1;
    big_pixels -= pitches - 1;
    EXPECT_EQ(Axis::lower_edge(pixel + 1) - Axis::lower_edge(pixel), pitches);
    for (int k = 0; k < pitches; ++k) EXPECT_EQ(Axis::pixel_at(Axis::lower_edge(pixel) + k), pixel);
  }
  EXPECT_EQ(big_pixels, 0);
  EXPECT_EQ(Axis::lower_edge(rocs * Axis::roc_pixels), 2 * rocs * Axis::roc_half_pitches);
}

TEST(Sensor, IsTiledByItsPixels) {
  expect_pixels_tile_the_sensor<pixel::Rows>(1, 1);
  expect_pixels_tile_the_sensor<pixel::Rows>(2, 2);
  for (const int rocs : {2, 3, 4, 5, 8}) expect_pixels_tile_the_sensor<pixel::Columns>(rocs, 2 * rocs);
}

}  // namespace
}  // namespace fedreco::tracking
