#pragma once

#include <unordered_map>

#include "hcal/calibration.hpp"

namespace fedreco::hcal {

/// Collects the constants of a cell from the tables. Where a table has no row, it uses CMSSW's defaults.
class CellMaker {
 public:
  /// The conditions must outlive this object.
  explicit CellMaker(const Conditions& conditions);

  [[nodiscard]] Cell cell(std::uint32_t detid, Chip chip) const;
  /// The values of a cell in one table. The span is empty if the table has no row for the cell.
  [[nodiscard]] std::span<const double> row(Constant constant, std::uint32_t detid) const;

 private:
  void replace_pedestals(Constant means, Constant widths, std::uint32_t detid, Cell& cell) const;
  void add_sipm(std::uint32_t detid, Cell& cell) const;

  std::vector<std::unordered_map<std::uint32_t, std::span<const double>>> rows_;
  const SipmCharacteristics& characteristics_;
  bool has_outer_sipms_;
};

}  // namespace fedreco::hcal
