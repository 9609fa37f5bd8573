#include "hcal/pulse_shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hcal/conditions.hpp"

namespace fedreco::hcal {
namespace {

using Shape = std::array<double, shape_bins>;

// The share of the pulse in each ns, in millionths. Shape 207 was measured on CMS's SiPMs.
constexpr Shape shape_207{
    0,       0.000751382, 0.0372662, 0.82939, 9.72042, 68.1893, 317.232, 1062.46, 2735.58, 5707.4,  10064,   15512.7,
    21474.9, 27283.1,     32367.6,   36359.4, 39106.6, 40634.7, 41083.3, 40650,   39544.4, 37962.2, 36070.3, 34003.5,
    31864.2, 29727.5,     27645.6,   25652.9, 23770.1, 22008.2, 20371.2, 18858,   17464.7, 16185.2, 15012.3, 13938.4,
    12955.6, 12056.6,     11233.9,   10480.8, 9790.99, 9158.59, 8578.31, 8045.32, 7555.2,  7103.98, 6688.1,  6304.29,
    5949.66, 5621.56,     5317.64,   5035.77, 4774.01, 4530.64, 4304.08, 4092.93, 3895.91, 3711.85, 3539.72, 3378.56,
    3227.51, 3085.79,     2952.68,   2827.52, 2709.73, 2598.78, 2494.16, 2395.43, 2302.16, 2213.97, 2130.54, 2051.51,
    1976.61, 1905.56,     1838.13,   1774.05, 1713.14, 1655.18, 1600.01, 1547.45, 1497.33, 1449.52, 1403.9,  1360.31,
    1318.65, 1278.81,     1240.69,   1204.2,  1169.24, 1135.73, 1103.6,  1072.77, 1043.18, 1014.76, 987.448, 961.195,
    935.947, 911.653,     888.267,   865.745, 844.047, 823.133, 802.967, 783.514, 764.742, 746.621, 729.119, 712.212,
    695.872, 680.075,     664.797,   650.017, 635.713, 621.866, 608.456, 595.467, 582.881, 570.68,  558.851, 547.378,
    536.248, 525.446,     514.962,   504.782, 494.895, 485.29,  475.957, 466.887, 458.066, 449.49,  441.149, 433.032,
    425.134, 417.446,     409.961,   402.672, 395.572, 388.656, 381.917, 375.348, 368.944, 362.701, 356.612, 350.672,
    344.877, 339.223,     333.704,   328.317, 323.058, 317.922, 312.905, 308.005, 303.216, 298.537, 293.965, 289.494,
    285.125, 280.851,     276.671,   272.583, 268.583, 264.67,  260.841, 257.093, 253.424, 249.832, 246.314, 242.87,
    239.497, 236.193,     232.954,   229.783, 226.673, 223.626, 220.64,  217.712, 214.841, 212.026, 209.266, 206.558,
    203.902, 201.297,     198.739,   196.231, 193.768, 191.352, 188.98,  186.651, 184.364, 182.119, 179.913, 177.748,
    175.621, 173.531,     171.478,   169.461, 167.479, 165.531, 163.616, 161.735, 159.885, 158.066, 156.279, 154.52,
    152.791, 151.09,      149.418,   147.773, 146.155, 144.562, 142.996, 141.455, 139.938, 138.444, 136.975, 135.529,
    134.106, 132.704,     131.323,   129.965, 128.627, 127.31,  126.012, 124.734, 123.475, 122.235, 121.013, 119.809,
    118.624, 117.456,     116.304,   115.169, 114.051, 112.948, 111.862, 110.791, 109.734, 108.694, 107.667, 106.656,
    105.658, 104.674,     103.703,   102.746, 101.802, 100.87,  99.9518, 99.0455, 98.1515, 97.2693};
constexpr Shape shape_208{
    0,       0,       0,       0,       0,       0,       0,       108.393, 2911.16, 10830.1, 20298,   28215.3, 33719.7,
    36958.1, 38378.3, 38456.7, 37658.2, 36414,   35004.6, 33559.1, 32125.5, 30717.3, 29336.1, 27981,   26651.6, 25349.1,
    24075.7, 22834.4, 21628.4, 20460.7, 19334.3, 18251.2, 17213.2, 16221.5, 15276.6, 14378.5, 13527.1, 12721.5, 11960.9,
    11243.9, 10569,   9934.72, 9339.37, 8781.01, 8257.95, 7768.33, 7310.34, 6882.2,  6482.15, 6108.52, 5759.67, 5434.02,
    5130.1,  4846.46, 4581.78, 4334.77, 4104.24, 3889.03, 3688.11, 3500.46, 3325.15, 3161.34, 3008.18, 2864.93, 2730.9,
    2605.41, 2487.86, 2377.69, 2274.37, 2177.42, 2086.38, 2000.82, 1920.39, 1844.69, 1773.41, 1706.25, 1642.89, 1583.11,
    1526.63, 1473.24, 1422.74, 1374.92, 1329.6,  1286.63, 1245.84, 1207.1,  1170.27, 1135.22, 1101.87, 1070.07, 1039.75,
    1010.81, 983.165, 956.747, 931.473, 907.28,  884.104, 861.886, 840.573, 820.112, 800.457, 781.564, 763.391, 745.902,
    729.057, 712.825, 697.174, 682.076, 667.501, 653.424, 639.821, 626.67,  613.949, 601.638, 589.717, 578.17,  566.98,
    556.13,  545.606, 535.394, 525.481, 515.854, 506.501, 497.412, 488.575, 479.981, 471.62,  463.483, 455.562, 447.848,
    440.334, 433.012, 424.381, 413.891, 404.126, 395.007, 386.468, 378.448, 370.892, 363.755, 356.994, 350.572, 344.458,
    338.622, 333.039, 327.685, 322.54,  317.589, 312.813, 308.198, 303.733, 299.407, 295.209, 291.129, 287.162, 283.298,
    279.531, 275.858, 272.27,  268.765, 265.338, 261.985, 258.701, 255.487, 252.335, 249.246, 246.217, 243.244, 240.326,
    237.462, 234.649, 231.885, 229.171, 226.503, 223.881, 221.303, 218.767, 216.274, 213.821, 211.409, 209.035, 206.699,
    204.401, 202.138, 199.911, 197.718, 195.56,  193.435, 191.342, 189.282, 187.251, 185.253, 183.284, 181.343, 179.432,
    177.55,  175.695, 173.867, 172.066, 170.291, 168.542, 166.817, 165.119, 163.443, 161.792, 160.164, 158.56,  156.977,
    155.417, 153.879, 152.363, 150.867, 149.391, 147.936, 146.501, 145.086, 143.691, 142.313, 140.955, 139.615, 138.293,
    136.988, 135.701, 134.431, 133.177, 131.94,  130.72,  129.515, 128.327, 127.153, 125.995, 124.852, 123.723, 122.609,
    121.509, 120.423, 119.351, 118.292, 117.248, 116.215, 115.195, 114.19,  113.195, 112.213, 111.244, 110.286, 109.341,
    108.406, 107.483, 106.57};

/// The photodiode's drift, the preamplifier's response and the scintillator's decay, convolved.
Shape hpd_shape() {
  Shape shape{};
  for (int drift = 0; drift < 4; ++drift) {
    for (int response = 0; response < 36; ++response) {
      for (int decay = 0; decay < 174; ++decay) {
        shape.at(drift + response + decay) +=
            (1 + drift / 4.0) * response * std::exp(-response * response / 81.0) *
            (2 * std::exp(-decay / 8.0) + 0.7 * std::exp(-decay / 19.0) + 0.32 * std::exp(-decay / 29.3));
      }
    }
  }
  return shape;
}

/// The share of a pulse before a time in ns.
class RunningSum {
 public:
  explicit RunningSum(const Shape& shape) { std::partial_sum(shape.begin(), shape.end(), sums_.begin() + 1); }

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

Shape pulse_shape(int number) {
  static const Shape hpd = hpd_shape();
  Shape shape = number == hpd_shape_number ? hpd : number == SipmShape::measured ? shape_207 : shape_208;
  const double sum = std::reduce(shape.begin(), shape.end());
  for (double& share : shape) share /= sum;
  return shape;
}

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
