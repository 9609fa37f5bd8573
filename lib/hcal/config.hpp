#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "core/keys.hpp"

namespace fedreco::hcal {

/// The time slew of a pulse, in ns, is slew[0] + slew[1] * ln(charge in fC), and at most slew[2].
using Slew = std::array<float, 3>;

/// The windows that Run 1's method sums, in samples from the sample of interest. HO always has four.
struct Windows {
  int central = 2;
  float central_phase = 6;
  int forward = 1;
};

/// The part of the configuration that kernels read.
struct Settings {
  bool reconstruct_marked = false;
  Slew slew{11.977461F, -1.5610227F, 10};

  int window_start = 0;  ///< The first sample of Method 0's window, relative to the sample of interest.
  int window_length = 2;
  bool correct_containment = true;
  float containment_phase = 6;
  bool phase_as_in_simulation = true;

  float chi2_switch = -1;
  float sipm_time_spread = 2.5F;
  float hpd_time_spread = 5;
  int max_passes = 499;
  float chi2_step = 1e-3F;
  float correlation_from_gev = 5;
  bool time_by_derivative = false;

  bool sum_forward_samples = false;
};

struct Config : Settings {
  std::uint32_t drop_status_bits = 0x23;  ///< Off, masked and dead.
  std::optional<std::uint32_t> drop_status_from;
  std::string time_method = "correlation";
  std::optional<float> given_containment_phase;  ///< If it is not given, a cell's RecoParams decide.
  // If these are not given, the era decides chi2_switch and phase_as_in_simulation.
  std::optional<float> given_chi2_switch;
  std::optional<bool> given_phase_as_in_simulation;
  // The era also decides each value of `windows` that is not given.
  Windows windows;
  std::optional<int> given_central_window;
  std::optional<float> given_central_phase;
  std::optional<int> given_forward_window;

  [[nodiscard]] bool drops(std::uint32_t status) const {
    return (status & drop_status_bits) != 0 || (drop_status_from && status >= *drop_status_from);
  }

  template <class Self, class Visit>
  static void for_each_key(Self& config, Visit visit) {
    visit("hcal.reconstruct_marked", config.reconstruct_marked);
    visit("hcal.drop_status_bits", within(config.drop_status_bits, 0, 0xFFFFFFFF));
    visit("hcal.drop_status_from", or_word(config.drop_status_from, "none", 1, 0xFFFFFFFF));
    visit("hcal.slew.at_one_fc", within(config.slew[0], 0, 100));
    visit("hcal.slew.slope", within(config.slew[1], -100, 0));
    visit("hcal.slew.limit", within(config.slew[2], 0, 20));
    visit("hcal.method0.start", within(config.window_start, -3, 0));
    visit("hcal.method0.length", within(config.window_length, 1, 5));
    visit("hcal.method0.correct_containment", config.correct_containment);
    visit("hcal.method0.phase", or_word(config.given_containment_phase, "cell", -25, 25));
    visit("hcal.method0.phase_as_in_simulation", or_word(config.given_phase_as_in_simulation, "era"));
    visit("hcal.mahi.chi2_switch", or_word(config.given_chi2_switch, "era", -1, 1e6));
    visit("hcal.mahi.sipm_time_spread", within(config.sipm_time_spread, 0.1F, 10));
    visit("hcal.mahi.hpd_time_spread", within(config.hpd_time_spread, 0.1F, 10));
    visit("hcal.mahi.max_passes", within(config.max_passes, 1, 10'000));
    visit("hcal.mahi.chi2_step", within(config.chi2_step, 0, 100));
    visit("hcal.mahi.time_method", one_of(config.time_method, {"correlation", "derivative"}));
    visit("hcal.mahi.correlation_from_gev", within(config.correlation_from_gev, 0, 1e9));
    visit("hcal.forward.sum_all_samples", config.sum_forward_samples);
    visit("hcal.window_sum.length", or_word(config.given_central_window, "era", 1, 5));
    visit("hcal.window_sum.phase", or_word(config.given_central_phase, "era", -25, 25));
    visit("hcal.window_sum.forward_length", or_word(config.given_forward_window, "era", 1, 5));
  }
};

}  // namespace fedreco::hcal
