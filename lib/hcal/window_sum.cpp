#include "hcal/window_sum.hpp"

namespace fedreco::hcal {
namespace {

// The constants of CMSSW 5.3's HcalSimpleRecAlgo and HcalTimeSlew.
constexpr Slew medium_slew{13.307784F, -1.556668F, 10};
constexpr Slew slow_slew{23.960177F, -3.178648F, 16};
constexpr decltype(WindowSum::times) hpd_times{
    -5.44,   -4.8425, -4.265,  -3.71,  -3.18,   -2.6625, -2.1725, -1.69,   -1.23,   -0.78,   -0.3425, 0.0825, 0.5025,
    0.905,   1.305,   1.695,   2.0775, 2.4575,  2.825,   3.1925,  3.5575,  3.9175,  4.275,   4.63,    4.985,  5.3375,
    5.695,   6.05,    6.405,   6.77,   7.135,   7.5,     7.8825,  8.265,   8.66,    9.07,    9.4825,  9.9275, 10.3775,
    10.875,  11.38,   11.9525, 12.55,  13.2275, 13.985,  14.815,  15.715,  16.6375, 17.5375, 18.385,  19.165, 19.8975,
    20.5925, 21.2425, 21.8525, 22.445, 22.995,  23.5325, 24.0375, 24.5325, 25.0};
constexpr decltype(WindowSum::times) forward_times{
    0.0025,  0.045,   0.0875,  0.13,    0.1725,  0.215,   0.26,    0.3025,  0.345,   0.3875,  0.4275, 0.46,    0.4925,
    0.525,   0.5575,  0.59,    0.6225,  0.655,   0.6875,  0.72,    0.7525,  0.785,   0.8175,  0.85,   0.8825,  0.915,
    0.955,   0.9925,  1.0325,  1.07,    1.1075,  1.1475,  1.185,   1.225,   1.2625,  1.3,     1.34,   1.3775,  1.4175,
    1.4875,  1.5575,  1.6275,  1.6975,  1.7675,  1.8375,  1.9075,  2.0675,  2.2325,  2.4,     2.8225, 3.81,    6.905,
    8.9925,  10.5,    11.6825, 12.6625, 13.5025, 14.2375, 14.8975, 15.49,   16.0325, 16.5325, 17.0,   17.44,   17.8525,
    18.24,   18.61,   18.9675, 19.305,  19.63,   19.945,  20.245,  20.54,   20.8225, 21.0975, 21.37,  21.6275, 21.885,
    22.13,   22.3725, 22.6025, 22.83,   23.0425, 23.245,  23.4425, 23.61,   23.7775, 23.935,  24.055, 24.1725, 24.29,
    24.4075, 24.4825, 24.555,  24.625,  24.6975, 24.77,   24.84,   24.9125, 24.955,  24.9975};

}  // namespace

WindowSum window_sum(Subdetector part, const Windows& windows, int shape, float phase) {
  constexpr int outer_window = 4;
  if (part == Subdetector::forward) {
    // The light of HF arrives within one sample, and without slew.
    WindowSum forward{windows.forward, {}, {}, 100, forward_times};
    forward.containment.factors.fill(1);
    return forward;
  }
  const bool is_outer = part == Subdetector::outer;
  const int length = is_outer ? outer_window : windows.central;
  // The containment always takes the medium slew, also where the time takes the slow one.
  const Settings settings{
      .slew = medium_slew, .window_length = length, .containment_phase = phase, .phase_as_in_simulation = false};
  return {length, is_outer ? slow_slew : medium_slew, Containment::of(shape, settings), 60, hpd_times};
}

}  // namespace fedreco::hcal
