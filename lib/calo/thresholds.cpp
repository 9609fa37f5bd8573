#include "calo/thresholds.hpp"

namespace fedreco::calo {

HcalThresholds::HcalThresholds(int year, const hcal::Constants& by_cell) : year_(thresholds_year(year)) {
  for (std::size_t row = 0; row < by_cell.detids.size(); ++row) {
    const auto hit = static_cast<float>(by_cell.values[2 * row]);
    by_detid_[by_cell.detids[row]] = {hit, static_cast<float>(by_cell.values[2 * row + 1]), hit};
  }
}

Thresholds HcalThresholds::of(hcal::CellId id) const {
  if (const auto given = by_detid_.find(id.raw()); given != by_detid_.end()) return given->second;
  const auto of_sipm = [](float hit, float seed) { return Thresholds{hit, seed, hit}; };
  if (id.subdetector == hcal::Subdetector::endcap) {
    if (year_ < 2018) return {0.8F, 1.1F, 0.8F};
    return id.depth == 1 ? of_sipm(0.1F, 0.1375F) : of_sipm(0.2F, 0.275F);
  }
  if (year_ < 2022) return {0.8F, 1, 0.7F};
  if (year_ >= 2023) return id.depth == 1 ? of_sipm(0.4F, 0.6F) : of_sipm(0.3F, 0.5F);
  return id.depth == 1 ? of_sipm(0.1F, 0.125F) : id.depth == 2 ? of_sipm(0.2F, 0.25F) : of_sipm(0.3F, 0.35F);
}

}  // namespace fedreco::calo
