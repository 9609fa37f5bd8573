#include "detectors/ecal/table_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace fedreco::io {

using ecal::Constant;

EcalTableBuilder::EcalTableBuilder(Constant constant)
    : table_(ecal::Constants::blank(constant)), usual_(spec().usual, ecal::endcap_count / 2) {}

float EcalTableBuilder::number(std::string_view text, std::string_view what, std::size_t place,
                               const Fail& fail) const {
  Limits limits = spec().plausible;
  // The two ratios are near 2 and 6, so this limit catches swapped columns.
  if (spec().constant == Constant::gain_ratios && place == 0) limits.most = 4.5;
  if (spec().constant == Constant::time_bias) limits = place % 2 == 0 ? Limits{0, 1e6} : Limits{-25, 25};
  return static_cast<float>(plausible_number(text, what, limits, fail));
}

int EcalTableBuilder::crystal_at(int ix, int iy, int iz, const Fail& fail) {
  const ecal::BarrelId barrel{ix, iy};
  const ecal::EndcapId endcap{ix, iy, iz};
  if (iz == 0 ? !barrel.is_valid() : !endcap.is_valid())
    fail(fmt::format("there is no crystal at ({}, {}, {})", ix, iy, iz));
  return iz == 0 ? barrel.hashed() : ecal::barrel_count + endcap.hashed();
}

void EcalTableBuilder::judge(std::span<const float> row, std::size_t crystals, const Fail& fail) {
  constexpr float widest_dead_channel = 10;
  has_values_ = true;
  if (row.size() != width()) return;
  usual_.add(row[spec().usual_place], fail, crystals);
  for (std::size_t i = 0; spec().constant == Constant::pedestals && i < row.size(); i += 2) {
    if (row[i + 1] <= std::max(row[i], widest_dead_channel)) continue;
    fail(fmt::format("a mean of {:g} has an rms of {:g}; the two are likely swapped, or a column is lost", row[i],
                     row[i + 1]));
  }
}

void EcalTableBuilder::set(int crystal, std::span<const float> values, const Fail& fail) {
  if (!spec().by_crystal)
    fail(fmt::format("the table of {} has values per subdetector, not per crystal", spec().meaning));
  if (!std::isnan(table_.of(crystal)[0]) && !std::ranges::equal(values, table_.of(crystal)))
    fail(fmt::format("crystal {} comes again, with other values", ecal::raw_ids()[crystal]));
  judge(values, 1, fail);
  table_.set(crystal, values);
}

void EcalTableBuilder::set(ecal::Subdetector part, std::size_t first, std::span<const float> values, const Fail& fail) {
  judge(values, part == ecal::Subdetector::barrel ? ecal::barrel_count : ecal::endcap_count, fail);
  std::vector<float> row(table_.of(part).begin(), table_.of(part).end());
  std::ranges::copy(values, &row.at(first));
  table_.set(part, row);
}

ecal::Constants EcalTableBuilder::finish(const Fail& fail) {
  if (!has_values_) fail(fmt::format("it has no {}", spec().meaning));
  usual_.check();
  if (has_times()) {
    const std::size_t regions = table_.times.size() / ecal::laser_points;
    if (regions != ecal::laser_region_count)
      fail(fmt::format("it has times for {} regions, not {}", regions, ecal::laser_region_count));
    if (!table_.sequence()) fail("a sequence does not end after it starts");
  }
  // Three points without their times cannot be interpolated.
  for (int crystal = 0; spec().has_times() && !has_times() && crystal < ecal::crystal_count; ++crystal) {
    const float middle = table_.of(crystal)[1];
    table_.set(crystal, std::array{middle, middle, middle});
  }
  return std::move(table_);
}

}  // namespace fedreco::io
