#include "sim/calorimeters.hpp"

#include <algorithm>

#include "daq/era.hpp"
#include "ecal/packer.hpp"

namespace fedreco::sim {

namespace {

ecal::Conditions ecal_conditions(bool is_run1) {
  ecal::Conditions conditions;
  for (const ecal::Subdetector part : {ecal::Subdetector::barrel, ecal::Subdetector::endcap}) {
    if (is_run1) conditions[ecal::Constant::bunch_spacing].set(part, std::array{float{daq::run1_bunch_spacing}});
  }
  return conditions;
}

}  // namespace

Calorimeters::Calorimeters(bool is_run1)
    : showers_(is_run1),
      ecal_(ecal_conditions(is_run1)),
      hcal_(is_run1 ? decltype(hcal_)(VmeResponse()) : HcalResponse()) {}

CalorimeterTruth Calorimeters::add_fragments(daq::RawEvent& event, const Collisions& collisions, double pileup,
                                             Random& random) const {
  const Crossings crossings = showers_.crossings_of(collisions, pileup, random);
  EcalEvent ecal = ecal_.event(crossings, event.header.time, random);
  std::ranges::move(ecal::pack(event.header, ecal.digis, ecal_.conditions().map), std::back_inserter(event.fragments));
  const auto add_hcal = [&](const auto& response) {
    auto hcal = response.event(crossings, random);
    std::ranges::move(hcal.fragments(event.header), std::back_inserter(event.fragments));
    return std::move(hcal.truth);
  };
  TrueEnergies hcal_truth = std::visit(add_hcal, hcal_);
  std::ranges::stable_sort(event.fragments, {}, &daq::RawFragment::fed);
  return {std::move(ecal.truth), std::move(hcal_truth)};
}

}  // namespace fedreco::sim
