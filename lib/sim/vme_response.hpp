#pragma once

#include "hcal/vme/packer.hpp"
#include "sim/hcal_response.hpp"

namespace fedreco::sim {

struct VmeEvent {
  std::vector<std::vector<hcal::HtrData>> dccs;
  TrueEnergies truth;  ///< One row per precision channel.

  [[nodiscard]] std::vector<daq::RawFragment> fragments(const daq::EventHeader& header) const;
};

/// Simulates the HCAL of Run 1, with its built-in map and constants. The even FEDs send HTR format 5 and the odd ones
/// format 6, so that one event exercises both. It has no signals from other bunch crossings.
class VmeResponse {
 public:
  VmeResponse();

  [[nodiscard]] VmeEvent event(const Crossings& crossings, Random& random) const;

 private:
  void fill_htr(int dcc, hcal::HtrData& htr, const Deposits& deposits, TrueEnergies& truth, Random& random) const;
  [[nodiscard]] double share_in(int samples_after_soi, double charge, hcal::Subdetector part) const;

  hcal::HostCalibration calibration_;
};

}  // namespace fedreco::sim
