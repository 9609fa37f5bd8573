#pragma once

#include "hcal/calibration.hpp"
#include "hcal/raw/packer.hpp"
#include "sim/deposits.hpp"
#include "sim/random.hpp"

namespace fedreco::sim {

struct HcalEvent {
  std::vector<hcal::BoardData> boards;  ///< By FED and slot.
  TrueEnergies truth;                   ///< By hit: a tube of HF has one row.

  [[nodiscard]] std::vector<daq::RawFragment> fragments(const daq::EventHeader& header,
                                                        hcal::Dialect dialect = hcal::Dialect::detector) const;
};

/// Energy in the cells of HB, HE and HF, and what the electronics make of it. The map is the built-in one.
class HcalResponse {
 public:
  explicit HcalResponse(const hcal::Conditions& conditions = {});

  [[nodiscard]] const hcal::HostCalibration& calibration() const { return calibration_; }
  [[nodiscard]] HcalEvent event(Pileup pileup, Random& random) const;

 private:
  void fill_board(hcal::BoardData& board, Pileup pileup, TrueEnergies& truth, Random& random) const;

  hcal::HostCalibration calibration_;
};

}  // namespace fedreco::sim
