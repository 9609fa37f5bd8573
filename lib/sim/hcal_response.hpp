#pragma once

#include "hcal/calibration.hpp"
#include "hcal/raw/packer.hpp"
#include "sim/deposits.hpp"
#include "sim/random.hpp"

namespace fedreco::sim {

struct HcalEvent {
  std::vector<hcal::BoardData> boards;  ///< By FED and slot.
  TrueEnergies truth;                   ///< One row per hit. The two anodes of an HF tube share a row.

  [[nodiscard]] std::vector<daq::RawFragment> fragments(const daq::EventHeader& header) const;
};

/// Simulates the energy in the cells of HB, HE and HF, and the response of the electronics. The map is the built-in
/// one.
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
