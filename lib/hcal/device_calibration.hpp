#pragma once

#include "hcal/calibration.hpp"
#include "hcal/raw/routes.hpp"

namespace fedreco::hcal {

/// A copy of a HostCalibration in device memory. HostCalibration describes each table.
struct Calibration {
  Routes routes;
  DeviceView<const Cell> sipm_cells;
  DeviceView<const Cell> hpd_cells;
  DeviceView<const Cell> anodes;
  DeviceView<const Cell> tubes;
  DeviceView<const Cell> summed_cells;
  DeviceView<const WindowSum> window_sums;
  DeviceView<const QieBins> bins;
  DeviceView<const PulseTables> pulses;
  DeviceView<const HbMinusCurve> hb_minus;
  Settings settings;

  /// The charge of a sample in fC, with its pedestal.
  [[nodiscard]] KOKKOS_FUNCTION float charge_of(const Sample& sample, const Cell& cell) const {
    const Cell::Range range = cell.range_of(sample.adc, sample.capid);
    return (bins(chip_generation(cell.chip))[sample.adc].centre - range.offset) / range.slope;
  }
};

}  // namespace fedreco::hcal
