#include "campaign/catalogue.hpp"

namespace fedreco::campaign {

const std::vector<DetectorEntry>& catalogue() {
  static const std::vector<DetectorEntry> entries{pixel_entry(), ecal_entry(), hcal_entry(), daq_entry()};
  return entries;
}

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = [] {
    std::vector<Step> all;
    for (const DetectorEntry& entry : catalogue()) all.insert(all.end(), entry.steps.begin(), entry.steps.end());
    return all;
  }();
  return steps;
}

}  // namespace fedreco::campaign
