#pragma once

// The conditions and the configuration as kernels read them.

#include "hcal/conditions.hpp"
#include "hcal/config.hpp"
#include "hcal/pulse_shapes.hpp"
#include "hcal/qie.hpp"

namespace fedreco::hcal {

using ByCapid = std::array<float, capid_count>;

/// A cell of HB, HE or HF, as read out by one kind of chip. Charges are in fC.
struct alignas(64) Cell {
  struct alignas(8) Range {
    float offset;
    float slope;
  };

  ByCapid plain_pedestal;
  ByCapid pedestal;  ///< With a SiPM's dark current, as is the width.
  ByCapid width;
  ByCapid gain;  ///< With the response correction.
  std::array<float, 3> nonlinearity;
  float fc_per_photoelectron;
  float noise_correlation;
  Chip chip;
  bool is_other_chip;  ///< The table of QIE types says so.
  std::array<std::array<Range, capid_count>, qie_ranges> ranges;

  [[nodiscard]] FEDRECO_DEVICE Range range_of(int adc, int capid) const {
    return load_wide<8>(ranges[adc >> mantissa_bits(chip)][capid]);
  }
};

/// What is at an address.
struct alignas(8) Route {
  enum class Kind : std::uint8_t { unmapped, digis_only, central, forward };
  std::uint32_t detid = 0;
  std::uint16_t cell = 0;  ///< Among those of its kind. In HF, twice the tube's number plus the anode's.
  Kind kind = Kind::unmapped;
  bool is_bad = false;  ///< By its channel quality.
};

struct Routes {
  static constexpr int crates = 256;
  static constexpr int slots = 16;
  std::span<const std::uint16_t> boards;  ///< By crate and slot. Board 0 has no channel.
  std::span<const Route> channels;        ///< By board and Address::place.

  [[nodiscard]] constexpr const Route* of_board(std::uint32_t crate, std::uint32_t slot) const {
    return &channels[std::size_t{boards[crate * slots + slot]} * Address::board_places];
  }
};

struct Calibration {
  Routes routes;
  std::span<const Cell> sipm_cells;  ///< HB and HE, if their data come from a QIE11.
  std::span<const Cell> hpd_cells;   ///< The same cells, if from a QIE8.
  std::span<const Cell> anodes;
  std::span<const QieBins> bins;        ///< For a QIE8, then for the later chips.
  std::span<const PulseTables> pulses;  ///< For a QIE8's photodiode, then for a SiPM.
  std::span<const HbMinusCurve> hb_minus;
  Settings settings;

  [[nodiscard]] constexpr const QieBins& bins_of(const Cell& cell) const {
    return bins[cell.chip == Chip::qie8 ? 0 : 1];
  }
  [[nodiscard]] constexpr const PulseTables& pulses_of(const Cell& cell) const {
    return pulses[cell.chip == Chip::qie8 ? 0 : 1];
  }
};

struct HostCalibration {
  /// Throws InputError if the map has more cells than a Route can number.
  HostCalibration(const Conditions& conditions, const Config& config);

  std::vector<std::uint16_t> boards;
  std::vector<Route> channels;
  std::vector<Cell> sipm_cells;
  std::vector<Cell> hpd_cells;
  std::vector<Cell> anodes;
  std::vector<QieBins> bins;
  std::vector<PulseTables> pulses;
  std::vector<HbMinusCurve> hb_minus;
  Settings settings;

  /// `place` gives a span for each list.
  template <class Place>
  [[nodiscard]] Calibration view(Place place) const {
    return {{place(boards), place(channels)},
            place(sipm_cells),
            place(hpd_cells),
            place(anodes),
            place(bins),
            place(pulses),
            place(hb_minus),
            settings};
  }
  [[nodiscard]] Calibration view() const {
    return view([](const auto& list) { return std::span(list); });
  }
};

}  // namespace fedreco::hcal
