#pragma once

#include <variant>

#include "daq/raw_event.hpp"
#include "sim/ecal_response.hpp"
#include "sim/showers.hpp"
#include "sim/vme_response.hpp"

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
  explicit Calorimeters(bool is_run1);

  /// `pileup` is the mean number of collisions in the other bunch crossings.
  CalorimeterTruth add_fragments(daq::RawEvent& event, const Collisions& collisions, double pileup,
                                 Random& random) const;

 private:
  Showers showers_;
  EcalResponse ecal_;
  std::variant<HcalResponse, VmeResponse> hcal_;
};

}  // namespace fedreco::sim
