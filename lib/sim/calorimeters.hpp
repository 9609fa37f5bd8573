#pragma once

#include "core/column.hpp"
#include "daq/raw_event.hpp"
#include "sim/random.hpp"

namespace fedreco::sim {

struct Pileup {
  int in_time;
  double mean;
};

struct CalorimeterTruth {
  void add_views(std::vector<CollectionView>& /*views*/) const {}
};

class Calorimeters {
 public:
  CalorimeterTruth add_fragments(daq::RawEvent& /*event*/, Pileup /*pileup*/, Random& /*random*/) const { return {}; }
};

}  // namespace fedreco::sim
