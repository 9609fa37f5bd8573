#pragma once

#include "daq/raw_event.hpp"
#include "sim/ecal_response.hpp"
#include "sim/hcal_response.hpp"

namespace fedreco::sim {

struct CalorimeterTruth {
  TrueEnergies ecal;
  TrueEnergies hcal;

  void add_views(std::vector<CollectionBytes>& views) const {
    views.push_back(ecal.view("truth/ecal_energies"));
    views.push_back(hcal.view("truth/hcal_energies"));
  }
};

/// The ECAL and HCAL with their built-in conditions.
class Calorimeters {
 public:
  CalorimeterTruth add_fragments(daq::RawEvent& event, Pileup pileup, Random& random) const;

 private:
  EcalResponse ecal_;
  HcalResponse hcal_;
};

}  // namespace fedreco::sim
