#pragma once

#include <unordered_map>

#include "hcal/calibration.hpp"

namespace fedreco::hcal {

/// Puts a cell's constants together from the tables and CMSSW's defaults.
class CellMaker {
 public:
  /// The conditions must outlive it.
  explicit CellMaker(const Conditions& conditions);

  [[nodiscard]] Cell cell(std::uint32_t detid, Chip chip) const;
  /// Empty if the table has none for that cell.
  [[nodiscard]] std::span<const double> row(Constant constant, std::uint32_t detid) const;

 private:
  void replace_pedestals(Constant means, Constant widths, std::uint32_t detid, Cell& cell) const;
  void add_sipm(std::uint32_t detid, Cell& cell) const;

  std::vector<std::unordered_map<std::uint32_t, std::span<const double>>> rows_;
};

}  // namespace fedreco::hcal
