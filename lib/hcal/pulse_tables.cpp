// The tables that the fit and Method 0 take from a pulse shape.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hcal/pulse_shapes.hpp"

namespace fedreco::hcal {
namespace {

/// The share of a pulse before a time in ns.
class RunningSum {
 public:
  explicit RunningSum(const PulseShape& shape) { std::partial_sum(shape.begin(), shape.end(), sums_.begin() + 1); }

  double operator()(double ns) const {
    const double place = std::clamp(ns, 0.0, shape_bins - 1.0);
    const auto bin = static_cast<std::size_t>(place);
    return std::lerp(sums_.at(bin), sums_.at(bin + 1), place - std::floor(place));
  }

 private:
  std::array<double, shape_bins + 1> sums_{};
};

float containment_at(float in_window, const RunningSum& before, const Settings& settings) {
  // Method 0 shifts the bins of the shape by 0.5 ns.
  const auto share = [&](double start, int samples) {
    return before(start + 0.5 + sample_ns * samples) - before(start + 0.5);
  };
  int balance = 0;
  while (balance < sample_ns - 1 && share(sample_ns - balance, 1) <= share(-balance, 1)) ++balance;
  const float phase = settings.phase_as_in_simulation ? settings.containment_phase
                                                      : static_cast<float>(balance) - settings.containment_phase;
  // The delay depends only weakly on the true charge, so a few iterations are enough.
  float factor = 1;
  for (int round = 0; round < 8; ++round) {
    factor =
        static_cast<float>(1 / share(phase - time_slew(in_window * factor, settings.slew), settings.window_length));
  }
  return factor;
}

}  // namespace

Containment Containment::of(int number, const Settings& settings) {
  const RunningSum before(pulse_shape(number));
  Containment table{};
  for (int point = 0; point < std::ssize(table.factors); ++point)
    table.factors.at(point) =
        containment_at(std::ldexp(1 + static_cast<float>(point % 8) / 8, point / 8), before, settings);
  return table;
}

PulseTables PulseTables::of(int number, const Settings& settings) {
  // A pulse without delay starts this many ns before its own sample.
  constexpr int lead_ns = 7;
  const RunningSum before(pulse_shape(number));
  const auto window = [&](int start) { return before(start + sample_ns) - before(start); };

  PulseTables tables{};
  for (int i = 0; i < std::ssize(tables.by_delay); ++i)
    tables.by_delay.at(i) = static_cast<float>(window(lead_ns + origin - i));
  for (int row = 0; row < delays; ++row) {
    for (int k = 0; k < band; ++k)
      tables.rows.at(row * row_floats + k) = tables.by_delay.at(origin + least_delay + row - sample_ns * (k - 1));
  }
  tables.containment = Containment::of(number, settings);
  return tables;
}

}  // namespace fedreco::hcal
