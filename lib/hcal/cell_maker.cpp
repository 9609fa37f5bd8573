#include "hcal/cell_maker.hpp"

#include <algorithm>
#include <cmath>

namespace fedreco::hcal {
namespace {

struct ChipDefaults {
  float pedestal;
  float width;
  float gain;
  std::array<float, qie_ranges> offsets;
  std::array<float, qie_ranges> slopes;
  float fc_per_photoelectron;
};

ChipDefaults defaults_of(CellId id, Chip chip, bool has_outer_sipms) {
  if (chip == Chip::qie11) return {17.3, 1.5, 0.0006252, {}, {0.05376, 0.05376, 0.05376, 0.05376}, 40};
  if (chip == Chip::qie10)
    return {
        13.33, 3.33, id.depth % 2 == 1 ? 0.14F : 0.135F, {0.0697, -0.7405, 12.38, -671.9}, {0.297, 0.298, 0.298, 0.313},
        0};
  if (id.subdetector == Subdetector::forward)
    return {9.354, 2.516, id.depth % 2 == 1 ? 0.14F : 0.135F, {-0.87, 1.4, 7.8, -29.6}, {0.359, 0.358, 0.360, 0.367},
            0};
  if (id.subdetector == Subdetector::outer) {
    ChipDefaults outer{
        12.06, 0.6285, id.ring() < 5 ? 0.0060F : 0.0087F, {-0.44, 1.4, 7.1, 38.5}, {0.907, 0.915, 0.920, 0.921}, 4};
    // CMSSW has no defaults for HO's photodiodes. These are the medians of CMS's tables of 2008.
    if (!has_outer_sipms) std::tie(outer.pedestal, outer.gain) = std::pair(4.6F, 0.13F);
    return outer;
  }
  if (id.subdetector == Subdetector::barrel)
    return {3.285, 0.809, 0.19, {-0.49, 1.8, 7.2, 37.9}, {0.912, 0.917, 0.922, 0.923}, 0.3305};
  return {3.163, 0.9698, 0.23, {-0.38, 2.0, 7.6, 39.6}, {0.912, 0.916, 0.920, 0.922}, 0.3305};
}

struct SipmDefaults {
  std::array<float, 3> nonlinearity;
  float noise_correlation;
  float dark_current;  ///< In fC/ns.
  float crosstalk;
};

constexpr SipmDefaults small_sipm{{1.00985, 7.84089e-6, 2.86282e-10}, 0.26, 0.01, 0.17};
constexpr SipmDefaults large_sipm{{1.00546, 6.40239e-6, 1.27011e-10}, 0.254, 0.015, 0.196};

/// A cell with more than four scintillator layers has the large SiPM. These are the deep cells.
bool has_large_sipm(CellId id) {
  if (id.subdetector == Subdetector::barrel) return id.depth >= 3;
  return id.ring() <= 17 || (id.ring() <= 25 && id.depth == (id.ring() == 18 ? 5 : 6));
}

double charge_at(const Cell& cell, int code, int capid) {
  const Cell::Range range = cell.range_of(code, capid);
  return (double{qie_bins(cell.chip).at(code).centre} - range.offset) / range.slope;
}

double mean_in_fc(const Cell& cell, double counts, int capid) {
  const int code = static_cast<int>(std::clamp(counts, 0.0, code_count(cell.chip) - 2.0));
  return std::lerp(charge_at(cell, code, capid), charge_at(cell, code + 1, capid), counts - code);
}

}  // namespace

CellMaker::CellMaker(const Conditions& conditions)
    : characteristics_(conditions.characteristics), has_outer_sipms_(conditions.has_outer_sipms) {
  for (const Constants& table : conditions.tables) {
    auto& rows = rows_.emplace_back();
    for (std::size_t i = 0; i < table.detids.size(); ++i)
      rows[table.detids[i]] = std::span(table.values).subspan(i * table.spec().width, table.spec().width);
  }
}

std::span<const double> CellMaker::row(Constant constant, std::uint32_t detid) const {
  const auto& rows = rows_.at(static_cast<std::size_t>(constant));
  const auto found = rows.find(detid);
  return found == rows.end() ? std::span<const double>() : found->second;
}

void CellMaker::replace_pedestals(Constant means, Constant widths, std::uint32_t detid, Cell& cell) const {
  const auto mean = row(means, detid);
  const auto width = row(widths, detid);
  for (int capid = 0; capid < capid_count; ++capid) {
    if (!mean.empty())
      cell.pedestal[capid] = static_cast<float>(mean.back() != 0 ? mean_in_fc(cell, mean[capid], capid) : mean[capid]);
    if (width.empty()) continue;
    cell.width[capid] = static_cast<float>(
        width[capid] * (width.back() != 0 ? charge_at(cell, 1, capid) - charge_at(cell, 0, capid) : 1));
  }
}

void CellMaker::add_sipm(std::uint32_t detid, Cell& cell) const {
  const auto given = row(Constant::sipm, detid);
  // CMSSW's types 4 and 6 are the large SiPMs of HE and HB.
  const bool is_large = given.empty() ? has_large_sipm(CellId::of_raw(detid)) : given[0] == 4 || given[0] == 6;
  SipmDefaults sipm = is_large ? large_sipm : small_sipm;
  if (!given.empty()) {
    sipm.dark_current = static_cast<float>(given[2]);
    const auto own = characteristics_.by_type.find(static_cast<std::int32_t>(given[0]));
    if (own != characteristics_.by_type.end())
      std::tie(sipm.nonlinearity, sipm.crosstalk) = std::tie(own->second.nonlinearity, own->second.crosstalk);
  }
  cell.nonlinearity = sipm.nonlinearity;
  if (given.empty()) cell.noise_correlation = sipm.noise_correlation;
  const float dark = sample_ns * sipm.dark_current / (1 - sipm.crosstalk);
  for (int capid = 0; capid < capid_count; ++capid) {
    cell.pedestal[capid] += dark;
    cell.width[capid] = std::sqrt(cell.width[capid] * cell.width[capid] +
                                  dark * cell.fc_per_photoelectron / ((1 - sipm.crosstalk) * (1 - sipm.crosstalk)));
  }
  replace_pedestals(Constant::effective_pedestals, Constant::effective_widths, detid, cell);
}

Cell CellMaker::cell(std::uint32_t detid, Chip chip) const {
  const ChipDefaults defaults = defaults_of(CellId::of_raw(detid), chip, has_outer_sipms_);
  const auto value = [&](Constant constant, std::size_t index, float otherwise) {
    const auto given = row(constant, detid);
    return given.empty() ? otherwise : static_cast<float>(given[index]);
  };
  Cell cell{};
  cell.chip = chip;
  cell.is_other_chip = value(Constant::qie_types, 0, static_cast<float>(chip)) != static_cast<float>(chip);
  cell.nonlinearity = {1, 0, 0};
  cell.fc_per_photoelectron = value(Constant::sipm, 1, defaults.fc_per_photoelectron);
  cell.noise_correlation = value(Constant::sipm, 4, 0);
  cell.pedestal.fill(defaults.pedestal);
  cell.width.fill(defaults.width);
  const auto qie = row(Constant::qie, detid);
  for (int capid = 0; capid < capid_count; ++capid) {
    cell.gain[capid] = value(Constant::gains, capid, defaults.gain) * value(Constant::response_corrections, 0, 1);
    for (int range = 0; range < qie_ranges; ++range) {
      const int place = qie_ranges * capid + range;
      cell.ranges[Cell::range_index(range, capid)] =
          qie.empty() ? Cell::Range{defaults.offsets[range], defaults.slopes[range]}
                      : Cell::Range{static_cast<float>(qie[place]), static_cast<float>(qie[qie.size() / 2 + place])};
    }
  }
  replace_pedestals(Constant::pedestals, Constant::widths, detid, cell);
  cell.plain_pedestal = cell.pedestal;
  if (chip == Chip::qie11) add_sipm(detid, cell);
  return cell;
}

}  // namespace fedreco::hcal
