#pragma once

#include "daq/raw_event.hpp"
#include "sim/ecal_response.hpp"

namespace fedreco::sim {

struct CalorimeterTruth {
  TrueEnergies ecal;

  void add_views(std::vector<CollectionView>& views) const { views.push_back(ecal.view("truth/ecal_energies")); }
};

/// The ECAL and HCAL with their built-in conditions.
class Calorimeters {
 public:
  CalorimeterTruth add_fragments(daq::RawEvent& event, Pileup pileup, Random& random) const;

 private:
  EcalResponse ecal_;
};

}  // namespace fedreco::sim
