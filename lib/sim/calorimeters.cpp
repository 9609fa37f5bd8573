#include "sim/calorimeters.hpp"

#include <algorithm>

#include "ecal/packer.hpp"

namespace fedreco::sim {

CalorimeterTruth Calorimeters::add_fragments(daq::RawEvent& event, Pileup pileup, Random& random) const {
  EcalEvent ecal = ecal_.event(pileup, event.header.time, random);
  std::ranges::move(ecal::pack(event.header, ecal.digis, ecal_.conditions().map), std::back_inserter(event.fragments));
  HcalEvent hcal = hcal_.event(pileup, random);
  std::ranges::move(hcal.fragments(event.header), std::back_inserter(event.fragments));
  std::ranges::stable_sort(event.fragments, {}, &daq::RawFragment::fed);
  return {std::move(ecal.truth), std::move(hcal.truth)};
}

}  // namespace fedreco::sim
