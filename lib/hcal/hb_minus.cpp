#include "hcal/hb_minus.hpp"

#include <algorithm>
#include <array>

namespace fedreco::hcal {

std::vector<HbMinusCurve> hb_minus_curves(HbMinus which) {
  // The constants of CMSSW's hbminus_special_ecorr.
  constexpr auto at_iphi_6 = std::to_array<HbMinusCurve>({{0.635, 0.875, 15.6525, 0.1956},
                                                          {0.623, 0.937, 15.3450, 0.1956},
                                                          {0.67, 0.942, 15.0375, 0.1956},
                                                          {0.633, 0.9, 14.7300, 0.1956},
                                                          {0.644, 0.922, 14.4225, 0.1956},
                                                          {0.648, 0.925, 14.1150, 0.1956},
                                                          {0.6, 0.901, 13.8075, 0.1956},
                                                          {0.57, 0.85, 13.5000, 0.1956},
                                                          {0.595, 0.852, 13.1925, 0.1956},
                                                          {0.554, 0.818, 12.8850, 0.1956},
                                                          {0.505, 0.731, 12.5775, 0.1956},
                                                          {0.513, 0.717, 12.2700, 0.1956},
                                                          {0.515, 0.782, 11.9625, 0.1956},
                                                          {0.561, 0.853, 11.6550, 0.1956},
                                                          {0.579, 0.778, 11.3475, 0.1956}});
  constexpr auto at_iphi_32 = std::to_array<HbMinusCurve>({{0.741, 0.973, 16.4253, 0.2272},
                                                           {0.721, 0.925, 15.7106, 0.2272},
                                                           {0.73, 0.9, 14.9959, 0.2272},
                                                           {0.698, 0.897, 14.2812, 0.2272},
                                                           {0.708, 0.95, 13.5665, 0.2272},
                                                           {0.751, 0.935, 12.8518, 0.2272},
                                                           {0.861, 1.0, 12.1371, 0.2272}});
  if (which == HbMinus::none) return {};
  std::vector<HbMinusCurve> curves(std::size_t{2} * HbMinusCurve::rings);
  if (which == HbMinus::run1) std::ranges::copy(at_iphi_6, curves.begin());
  std::ranges::copy(at_iphi_32, curves.begin() + HbMinusCurve::rings);
  return curves;
}

}  // namespace fedreco::hcal
