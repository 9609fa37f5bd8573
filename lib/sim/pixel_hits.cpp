#include "sim/pixel_hits.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "pixel/sensor.hpp"

namespace fedreco::sim {
namespace {

using namespace pixel;
using tracking::Module;

constexpr double likeliest_electrons_per_cm = 21000 / 0.0285;

/// The mean number of background crossings per collision, in each layer, by Tracker::kind_of. Together with the
/// crossings of the particles, they give the occupancy of CMS's simulation.
constexpr std::array<double, 5> background_crossings{25, 20, 20, 19, 9.5};

struct PixelCharge {
  std::int32_t key;
  float electrons;
};

/// Draws a crossing at a random position, with a direction roughly from the luminous region.
Crossing draw_background(int layer, const Tracker& tracker, Random& random) {
  const int index = tracker.layout.first_modules.at(layer) + random.below(tracker.layout.modules_in(layer));
  const std::array<float, 3> origin = tracker.geometry.modules[index].origin();
  const auto [half_x, half_y] = tracker.half_pitches[index];
  const double x = random.uniform(-half_x, half_x) * Rows::pitch;
  const double y = random.uniform(-half_y, half_y) * Columns::pitch;
  const double dx_dz = (origin[0] - x) / origin[2] + 0.6 * random.normal();
  return {index, x, y, dx_dz, (origin[1] - y) / origin[2] * random.uniform() + 0.6 * random.normal()};
}

/// The extent of the charge along one axis after the drift, in pixel pitches from the sensor's corner.
struct Trail {
  double start;
  double extent;

  template <class Axis>
  static Trail along(double middle, double slope, double thickness, double shift, double half_pitches) {
    const double length = thickness * slope - 2 * shift;
    return {(middle - shift - length / 2) / Axis::pitch + half_pitches, length / Axis::pitch};
  }

  // `place` goes from 0 at the start of the trail to 1 at its end.
  [[nodiscard]] int cell_at(double place) const { return static_cast<int>(std::floor(start + extent * place)); }
  [[nodiscard]] double next_border(double place) const {
    return extent == 0 ? 1 : (cell_at(place) + (extent > 0 ? 1 : 0) - start) / extent;
  }
};

/// Walks the path from one pixel border to the next, and returns the charge that fell inside the module.
double deposit(const Crossing& crossing, const Tracker& tracker, Random& random, std::vector<PixelCharge>& deposits) {
  const Module& module = tracker.geometry.modules[crossing.module];
  const auto [half_x, half_y] = tracker.half_pitches[crossing.module];
  const double length = module.thickness * std::hypot(1, crossing.dx_dz, crossing.dy_dz);
  const Trail rows = Trail::along<Rows>(crossing.x, crossing.dx_dz, module.thickness, module.shift[0], half_x);
  const Trail columns = Trail::along<Columns>(crossing.y, crossing.dy_dz, module.thickness, module.shift[1], half_y);
  constexpr double nudge = 1e-6;
  double total = 0;
  for (double from = 0; from < 1 - nudge;) {
    const double inside = from + nudge;
    const double to = std::max(inside, std::min({rows.next_border(inside), columns.next_border(inside), 1.0}));
    // A minimum plus a long tail approximates the Landau distribution.
    const double tail = random.exponential();
    const double electrons = likeliest_electrons_per_cm * length * (to - from) * (0.85 + 0.15 * tail * (1 + tail / 2));
    const int x = rows.cell_at(inside);
    const int y = columns.cell_at(inside);
    if (x >= 0 && x < 2 * half_x && y >= 0 && y < 2 * half_y) {
      deposits.push_back(
          {make_key(crossing.module, Rows::pixel_at(x), Columns::pixel_at(y)), static_cast<float>(electrons)});
      total += electrons;
    }
    from = to;
  }
  return total;
}

template <class Axis>
std::uint16_t pixel_under(double position, double half_pitches) {
  const double pitches = std::min(position / Axis::pitch + half_pitches, 2 * half_pitches - 1);
  return static_cast<std::uint16_t>(Axis::pixel_at(static_cast<int>(pitches)));
}

/// The Phase-0 chip had a higher threshold, but now and then sent a pixel with much less charge.
bool is_read_out(double electrons, Phase phase, Random& random) {
  if (phase == Phase::one) return electrons >= 1500;
  return electrons >= 2500 || random.uniform() < 0.05;
}

/// The inverse of the gain calibration.
std::uint8_t digitise(std::int32_t key, double electrons, const Gains& gains) {
  const GainScale& scale = gains.scale;
  const bool layer1 = key < layer1_end(gains.layout());
  const double vcal =
      layer1 ? (electrons - scale.layer1_offset) / scale.layer1_factor : (electrons - scale.offset) / scale.factor;
  const double gain = gains.gain_codes[gain_cell(key)] * double{scale.gain_step} + scale.min_gain;
  const double pedestal = gains.pedestal_codes[gain_cell(key)] * double{scale.pedestal_step} + scale.min_pedestal;
  return static_cast<std::uint8_t>(std::lround(std::clamp(vcal / gain + pedestal, 0.0, 255.0)));
}

}  // namespace

PixelResponse simulate_pixels(const Collisions& collisions, const Tracker& tracker, const Gains& gains,
                              Random& random) {
  PixelResponse response;
  PixelTruth& truth = response.truth;
  std::vector<PixelCharge> deposits;
  const auto add = [&](const Crossing& crossing, std::int32_t particle) {
    truth.module.push_back(static_cast<std::uint16_t>(crossing.module));
    truth.row.push_back(pixel_under<Rows>(crossing.x, tracker.half_pitches[crossing.module][0]));
    truth.col.push_back(pixel_under<Columns>(crossing.y, tracker.half_pitches[crossing.module][1]));
    truth.charge.push_back(static_cast<std::uint32_t>(deposit(crossing, tracker, random, deposits)));
    truth.x_local.push_back(static_cast<float>(crossing.x));
    truth.y_local.push_back(static_cast<float>(crossing.y));
    truth.particle.push_back(particle);
  };
  for (std::size_t particle = 0; particle < collisions.charged.size(); ++particle) {
    for (const Crossing& crossing : transport(collisions, particle, tracker, random)) {
      add(crossing, static_cast<std::int32_t>(particle));
    }
  }
  for (int layer = 0; layer < tracker.layout.layers(); ++layer) {
    const double mean = background_crossings.at(tracker.kind_of(layer));
    for (int left = random.poisson(mean * static_cast<double>(collisions.vertices.z.size())); left > 0; --left) {
      add(draw_background(layer, tracker, random), -1);
    }
  }
  std::ranges::stable_sort(deposits, {}, &PixelCharge::key);
  for (std::size_t i = 0; i < deposits.size();) {
    const std::int32_t key = deposits[i].key;
    double electrons = 0;
    for (; i < deposits.size() && deposits[i].key == key; ++i) electrons += deposits[i].electrons;
    if (is_read_out(electrons, tracker.layout.phase, random))
      response.pixels.push_back({key, digitise(key, electrons, gains)});
  }
  return response;
}

}  // namespace fedreco::sim
