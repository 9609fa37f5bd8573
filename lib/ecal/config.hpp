#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/keys.hpp"

namespace fedreco::ecal {

/// The settings that differ between the barrel and the endcaps.
struct PartConfig {
  bool max_sample_on_gain_switch;
  std::array<float, 2> laser_limits;
  // The rest is for the ratio method, which finds the time.
  float alpha;
  float beta;
  std::array<double, 8> polynomial;
  std::array<float, 2> ratio_limits;
  float time_constant_term;                 ///< In ns.
  float time_noise_term;                    ///< In ns.
  std::array<float, 4> out_of_time_sigmas;  ///< Early, late, early with a gain switch, late with a gain switch.
  float out_of_time_threshold;              ///< In units of the pedestal's rms.
};

struct FitConfig {
  bool amplitude_error = false;
  int max_passes = 50;
  float chi2_step = 1e-3F;
};

/// CMS has had two sets of cuts on spikes.
enum class SpikeCuts : std::uint8_t { off, run1, run2 };
inline constexpr std::array<std::string_view, 3> spike_cut_names{"off", "run1", "run2"};

struct Config {
  FitConfig fit;
  std::vector<int> excluded_statuses{1, 3, 4, 8, 9, 10, 11, 12, 13, 14};
  bool kill_dead_channels = true;
  std::string spike_cuts = "era";
  PartConfig barrel{true,
                    {0.5F, 3},
                    1.138F,
                    1.652F,
                    {-2.015452, 3.130702, -12.3473, 41.88921, -82.83944, 91.01147, -50.35761, 11.05621},
                    {0.2F, 1.4F},
                    0.6F,
                    28.5F,
                    {5, 5, 5, 5},
                    10};
  PartConfig endcap{false,
                    {0.5F, 8},
                    1.89F,
                    1.4F,
                    {-2.390548, 3.553628, -17.62341, 67.67538, -133.213, 140.7432, -75.41106, 16.20277},
                    {0.2F, 1.4F},
                    1,
                    31.8F,
                    {1000, 1000, 1000, 1000},
                    10};

  template <class Self, class Visit>
  static void for_each_key(Self& config, Visit visit) {
    visit("ecal.amplitude_error", config.fit.amplitude_error);
    visit("ecal.max_passes", within(config.fit.max_passes, 1, 1000));
    visit("ecal.chi2_step", within(config.fit.chi2_step, 0, 100));
    visit("ecal.excluded_statuses", each_within(config.excluded_statuses, 0, 31));
    visit("ecal.kill_dead_channels", config.kill_dead_channels);
    visit("ecal.spike_cuts", one_of(config.spike_cuts, {"era", "run1", "run2", "off"}));
    const auto visit_part = [&](const std::string& prefix, auto& part) {
      visit(prefix + "max_sample_on_gain_switch", part.max_sample_on_gain_switch);
      visit(prefix + "laser_limits", each_within(part.laser_limits, 0, 1000));
      visit(prefix + "alpha", within(part.alpha, 0.5F, 5));
      visit(prefix + "beta", within(part.beta, 0.5F, 5));
      visit(prefix + "polynomial", each_within(part.polynomial, -1e4, 1e4));
      visit(prefix + "ratio_limits", each_within(part.ratio_limits, 0, 10));
      visit(prefix + "time_constant_term", within(part.time_constant_term, 0, 1000));
      visit(prefix + "time_noise_term", within(part.time_noise_term, 0, 1000));
      visit(prefix + "out_of_time_sigmas", each_within(part.out_of_time_sigmas, 0, 1e6));
      visit(prefix + "out_of_time_threshold", within(part.out_of_time_threshold, 0, 1e6));
    };
    visit_part("ecal.barrel.", config.barrel);
    visit_part("ecal.endcap.", config.endcap);
  }
};

}  // namespace fedreco::ecal
