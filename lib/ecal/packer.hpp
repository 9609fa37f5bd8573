#pragma once

#include "daq/raw_event.hpp"
#include "ecal/digi.hpp"

namespace fedreco::ecal {

enum class Dialect : std::uint8_t {
  detector,    ///< As the detector writes it: with synchronised blocks, a CRC, and true selective readout flags.
  simulation,  ///< As CMSSW's simulation writes it.
};

struct PackerOptions {
  Dialect dialect = Dialect::detector;
  bool full_readout = false;  ///< No selective readout. A tower that is sent is filled up with zeros.
  bool monitors = false;      ///< A calibration trigger, with the two blocks of monitoring diodes.
};

/// Packs the digis into the fragments of all 54 DCCs. A crystal may have at most one digi.
std::vector<daq::RawFragment> pack(const daq::EventHeader& event, std::span<const Digi> digis, const EndcapMap& map,
                                   const PackerOptions& options = {});

}  // namespace fedreco::ecal
