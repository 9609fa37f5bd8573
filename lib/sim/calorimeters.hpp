#pragma once

#include "daq/raw_event.hpp"
#include "sim/ecal_response.hpp"
#include "sim/hcal_response.hpp"

namespace fedreco::sim {

struct CalorimeterTruth {
  TrueEnergies ecal;
  TrueEnergies hcal;

  void append_to(std::vector<CollectionBytes>& collections) const {
    collections.push_back(ecal.as_collection("truth/ecal_energies"));
    collections.push_back(hcal.as_collection("truth/hcal_energies"));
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
