#pragma once

#include <unordered_map>

#include "hcal/conditions.hpp"

namespace fedreco::calo {

/// The least energies of a cell of HB or HE, in GeV.
struct Thresholds {
  float hit;
  float seed;
  float in_tower;
};

/// A cell's thresholds are those of its row in the table, or else CMSSW's defaults for the year.
class HcalThresholds {
 public:
  HcalThresholds(int year, const hcal::Constants& by_cell);

  [[nodiscard]] Thresholds of(hcal::CellId id) const;

 private:
  int year_;
  std::unordered_map<std::uint32_t, Thresholds> by_detid_;
};

/// The first year that has the same default thresholds.
constexpr int thresholds_year(int year) {
  return year >= 2023 ? 2023 : year >= 2022 ? 2022 : year >= 2018 ? 2018 : 2009;
}

}  // namespace fedreco::calo
