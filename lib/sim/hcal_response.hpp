#pragma once

#include "hcal/calibration.hpp"
#include "hcal/raw/packer.hpp"
#include "sim/deposits.hpp"
#include "sim/random.hpp"

namespace fedreco::sim {

/// The ADC code for a charge in fC.
std::uint8_t qie_code(double charge, const hcal::Cell& cell, int capid);

struct HcalEvent {
  std::vector<hcal::BoardData> boards;  ///< By FED and slot.
  TrueEnergies truth;                   ///< One row per hit. The two anodes of an HF tube share a row.

  [[nodiscard]] std::vector<daq::RawFragment> fragments(const daq::EventHeader& header) const;
};

/// Simulates the response of HB, HE and HF and their electronics. The map is the built-in one.
class HcalResponse {
 public:
  explicit HcalResponse(const hcal::Conditions& conditions = {});

  [[nodiscard]] const hcal::HostCalibration& calibration() const { return calibration_; }
  [[nodiscard]] HcalEvent event(const Crossings& crossings, Random& random) const;

 private:
  void fill_board(hcal::BoardData& board, const Crossings& crossings, TrueEnergies& truth, Random& random) const;

  hcal::HostCalibration calibration_;
};

}  // namespace fedreco::sim
