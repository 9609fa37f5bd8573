#pragma once

#include <vector>

namespace fedreco::ecal {

inline constexpr int sample_count = 10;
inline constexpr int template_length = 12;
inline constexpr int gain_count = 3;  ///< x12, x6 and x1, in that order.
inline constexpr int time_bias_points = 128;
inline constexpr int laser_points = 3;

/// The built-in values of one table.
struct BuiltinRows {
  std::vector<float> barrel;
  std::vector<float> endcap;
};

// These are CMSSW's defaults for the tables that have long rows.
BuiltinRows default_templates();
BuiltinRows default_covariances();
BuiltinRows default_correlations();
BuiltinRows default_time_bias();

}  // namespace fedreco::ecal
