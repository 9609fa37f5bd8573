#include "sim/pixel_hits.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace fedreco::sim {
namespace {

using namespace pixel;

// The sensor, in cm.
constexpr double thickness = 0.0285;
constexpr double row_pitch = 0.0100;
constexpr double column_pitch = 0.0150;
constexpr double module_length = 6.7;

constexpr double likeliest_electrons_per_cm = 21000 / thickness;
constexpr double readout_threshold = 1500;  // electrons
constexpr double barrel_lorentz_slope = 0.37;
constexpr double luminous_half_length = 6;

struct Part {
  int first_module;
  int modules;
  double radius;  ///< 0 for the endcaps.
  double crossings_per_collision;
};

constexpr std::array<Part, 5> parts{{
    {0, 96, 2.9, 61},
    {96, 224, 6.8, 46},
    {320, 352, 10.9, 40},
    {672, 512, 16.0, 34},
    {1184, 672, 0, 130},
}};

/// The path through a sensor, in pixels: its middle, and how far it goes in rows and columns.
struct Crossing {
  int module;
  double row;
  double col;
  double rows;
  double columns;
};

struct Deposit {
  std::int32_t key;
  float electrons;
};

Crossing draw_crossing(const Part& part, Random& random) {
  Crossing crossing{part.first_module + random.below(part.modules), random.uniform(0, module_rows), 0, 0, 0};
  const double bending = random.uniform(-0.3, 0.3);
  if (part.radius == 0) {
    crossing.col = random.uniform(0, module_columns);
    crossing.rows = (0.3 + bending) * thickness / row_pitch;
    crossing.columns = random.uniform(0.1, 0.7) * thickness / column_pitch;
    return crossing;
  }
  // Flat in pseudorapidity, from a vertex on the beam line, over the eight modules of a ladder.
  const double vertex = random.uniform(-luminous_half_length, luminous_half_length);
  const auto eta_at = [&](double z) { return std::asinh((z - vertex) / part.radius); };
  const double slope = std::sinh(random.uniform(eta_at(-4 * module_length), eta_at(4 * module_length)));
  const double along = std::clamp((vertex + slope * part.radius) / module_length + 4, 0.0, 7.999);
  crossing.module += static_cast<int>(along) - crossing.module % 8;
  crossing.col = (along - std::floor(along)) * module_columns;
  crossing.rows = (barrel_lorentz_slope + bending) * thickness / row_pitch;
  crossing.columns = slope * thickness / column_pitch;
  return crossing;
}

/// Walks the path from one pixel border to the next, and returns the charge that fell inside the module.
double deposit(const Crossing& crossing, Random& random, std::vector<Deposit>& deposits) {
  const double length = std::hypot(thickness, crossing.rows * row_pitch, crossing.columns * column_pitch);
  const double row = crossing.row - crossing.rows / 2;
  const double col = crossing.col - crossing.columns / 2;
  const auto next_border = [](double start, double extent, double at) {
    const double cell = std::floor(start + extent * at);
    return extent == 0 ? 1 : ((extent > 0 ? cell + 1 : cell) - start) / extent;
  };
  constexpr double nudge = 1e-6;
  double total = 0;
  for (double from = 0; from < 1 - nudge;) {
    const double inside = from + nudge;
    const double to = std::max(
        inside, std::min({next_border(row, crossing.rows, inside), next_border(col, crossing.columns, inside), 1.0}));
    // A floor and a long tail stand in for Landau's distribution.
    const double tail = random.exponential();
    const double electrons = likeliest_electrons_per_cm * length * (to - from) * (0.85 + 0.15 * tail * (1 + tail / 2));
    const int r = static_cast<int>(std::floor(row + crossing.rows * inside));
    const int c = static_cast<int>(std::floor(col + crossing.columns * inside));
    if (r >= 0 && r < module_rows && c >= 0 && c < module_columns) {
      deposits.push_back({make_key(crossing.module, r, c), static_cast<float>(electrons)});
      total += electrons;
    }
    from = to;
  }
  return total;
}

/// The inverse of the gain calibration.
std::uint8_t digitise(std::int32_t key, double electrons, const Gains& gains) {
  const GainScale& scale = gains.scale;
  const bool layer1 = in_layer1(key);
  const double vcal =
      layer1 ? (electrons - scale.layer1_offset) / scale.layer1_factor : (electrons - scale.offset) / scale.factor;
  const double gain = gains.gain_codes[gain_cell(key)] * double{scale.gain_step} + scale.min_gain;
  const double pedestal = gains.pedestal_codes[gain_cell(key)] * double{scale.pedestal_step} + scale.min_pedestal;
  return static_cast<std::uint8_t>(std::lround(std::clamp(vcal / gain + pedestal, 0.0, 255.0)));
}

}  // namespace

PixelResponse simulate_pixels(int collisions, const Gains& gains, Random& random) {
  PixelResponse response;
  PixelTruth& truth = response.truth;
  std::vector<Deposit> deposits;
  for (const Part& part : parts) {
    for (int left = random.poisson(collisions * part.crossings_per_collision); left > 0; --left) {
      const Crossing crossing = draw_crossing(part, random);
      truth.module.push_back(static_cast<std::uint16_t>(crossing.module));
      truth.row.push_back(static_cast<std::uint16_t>(crossing.row));
      truth.col.push_back(static_cast<std::uint16_t>(crossing.col));
      truth.charge.push_back(static_cast<std::uint32_t>(deposit(crossing, random, deposits)));
    }
  }
  std::ranges::stable_sort(deposits, {}, &Deposit::key);
  for (std::size_t i = 0; i < deposits.size();) {
    const std::int32_t key = deposits[i].key;
    double electrons = 0;
    for (; i < deposits.size() && deposits[i].key == key; ++i) electrons += deposits[i].electrons;
    if (electrons >= readout_threshold) response.pixels.push_back({key, digitise(key, electrons, gains)});
  }
  return response;
}

}  // namespace fedreco::sim
