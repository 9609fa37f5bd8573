#pragma once

// The conditions and the configuration, arranged in the tables that kernels read. device_calibration.hpp has their
// copy in device memory.

#include "hcal/conditions.hpp"
#include "hcal/config.hpp"
#include "hcal/pulse_shapes.hpp"
#include "hcal/raw/channel.hpp"
#include "hcal/raw/qie.hpp"
#include "hcal/window_sum.hpp"

namespace fedreco::hcal {

using ByCapid = std::array<float, capid_count>;

/// A cell, as read out by one kind of chip. Charges are in fC.
struct alignas(64) Cell {
  struct alignas(8) Range {
    float offset;
    float slope;
  };

  ByCapid plain_pedestal;  ///< Without the dark current.
  ByCapid pedestal;        ///< For a SiPM, the pedestal and the width include the dark current.
  ByCapid width;
  ByCapid gain;  ///< In GeV/fC, with the response correction applied.
  std::array<float, 3> nonlinearity;
  float fc_per_photoelectron;
  float noise_correlation;
  Chip chip;
  bool is_other_chip;   ///< The table of QIE types gives another chip for this cell.
  std::uint16_t pulse;  ///< The index of its PulseTables, or of its WindowSum if it has one.
  std::array<Range, std::size_t{qie_ranges} * capid_count> ranges;

  /// The index in `ranges`. Int is an integer, or a SIMD vector of them.
  template <class Int>
  FEDRECO_DEVICE static Int range_index(Int range, Int capid) {
    return range * capid_count + capid;
  }

  [[nodiscard]] FEDRECO_DEVICE Range range_of(int adc, int capid) const {
    return load_wide<8>(ranges[range_index(adc >> mantissa_bits(chip), capid)]);
  }
};

struct HostCalibration {
  /// Throws InputError if the map has more cells than a Route can number.
  HostCalibration(const Conditions& conditions, const Config& config);

  std::vector<std::uint16_t> boards;  ///< The number of each board, by Address::board_index. Board 0 has no channels.
  std::vector<Route> channels;        ///< By board number and Address::place.
  std::vector<std::uint16_t> twin_boards;  ///< See Routes.
  std::vector<Cell> sipm_cells;            ///< The cells of HB and HE, for data that come from a QIE11.
  std::vector<Cell> hpd_cells;             ///< The same cells, for data that come from a QIE8.
  std::vector<Cell> anodes;                ///< The anodes of HF, two per tube.
  std::vector<Cell> tubes;                 ///< Indexed like `anodes`, for data that come from a QIE8.
  std::vector<Cell> summed_cells;          ///< See Route::Kind::summed.
  std::vector<WindowSum> window_sums;      ///< By Cell::pulse.
  std::vector<QieBins> bins;               ///< By chip_generation.
  std::vector<PulseTables> pulses;  ///< By Cell::pulse. The first two are the defaults of a photodiode and a SiPM.
  std::vector<HbMinusCurve> hb_minus;
  Settings settings;

  /// The routes of one board, by Address::place.
  [[nodiscard]] std::span<const Route> routes_of(std::uint32_t board_index) const;
};

}  // namespace fedreco::hcal
