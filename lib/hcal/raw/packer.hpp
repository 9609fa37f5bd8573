#pragma once

#include "daq/raw_event.hpp"
#include "hcal/raw/channel_format.hpp"

namespace fedreco::hcal {

using HalfWords = std::vector<std::uint16_t>;

/// A channel of any flavour. A technical channel is written with type 15.
struct ChannelData {
  Flavour flavour = Flavour::barrel;
  int fibre = 0;
  int channel = 0;
  std::vector<std::uint8_t> adcs{};  ///< Flavour 5 needs an even number of samples.
  int soi = -1;                      ///< A QIE8 uses the board's presamples instead.
  int first_capid = 0;
  int soi_tdc = -1;  ///< The other samples get the TDC code for no time.
  std::uint32_t error_bits = 0;
  bool is_marked = false;  ///< Flavour 1 is always marked.

  void append_to(HalfWords& words) const;
};

struct BoardData {
  int crate = 0;
  int slot = 1;
  HalfWords words{};  ///< The payload between the board header and the padding.
  int presamples = 0;
  int format = 1;
  int event_type = 0;
};

enum class Dialect : std::uint8_t {
  detector,    ///< With its three CRCs, and large payloads cut into blocks.
  simulation,  ///< With the broken framing of CMSSW's simulation.
};

/// Packs up to 15 boards into one fragment.
daq::RawFragment pack(int fed, const daq::EventHeader& event, std::span<const BoardData> boards,
                      Dialect dialect = Dialect::detector);

}  // namespace fedreco::hcal
