#include "hcal/conditions.hpp"

#include <fmt/format.h>

#include <array>
#include <unordered_set>

#include "core/input_error.hpp"

namespace fedreco::hcal {
namespace {

using enum Constant;

constexpr auto specs = std::to_array<ConstantSpec>({
    {pedestals, "hcal/pedestals", "--hcal-pedestals", "pedestals", 5, -1e6, 1e6},
    {widths, "hcal/widths", "--hcal-widths", "pedestal widths", 5, 0, 1e6},
    {effective_pedestals, "hcal/effective_pedestals", "--hcal-effective-pedestals", "effective pedestals", 5, -1e6,
     1e6},
    {effective_widths, "hcal/effective_widths", "--hcal-effective-widths", "effective pedestal widths", 5, 0, 1e6},
    {gains, "hcal/gains", "--hcal-gains", "gains", 4, -1e4, 1e4},
    {response_corrections, "hcal/response_corrections", "--hcal-respcorrs", "response corrections", 1, -1e4, 1e4},
    {qie, "hcal/qie", "--hcal-qie", "QIE offsets and slopes", 32, -1e7, 1e7},
    {qie_types, "hcal/qie_types", "--hcal-qie-types", "QIE types", 1, 0, 2},
    {quality, "hcal/quality", "--hcal-quality", "channel quality", 1, 0, 0xFFFFFFFF},
    {sipm, "hcal/sipm", "--hcal-sipm", "SiPM parameters", 5, -1e9, 1e9},
});

}  // namespace

std::span<const ConstantSpec> constant_specs() { return specs; }

void Constants::add(std::uint32_t detid, std::span<const double> row) {
  if (row.size() != spec().width) throw std::invalid_argument("a row of the wrong width");
  detids.push_back(detid);
  values.insert(values.end(), row.begin(), row.end());
}

void Constants::patch(const Constants& given) {
  const std::unordered_set<std::uint32_t> replaced(given.detids.begin(), given.detids.end());
  Constants kept(constant);
  for (std::size_t row = 0; row < detids.size(); ++row) {
    if (!replaced.contains(detids[row]))
      kept.add(detids[row], std::span(values).subspan(row * spec().width, spec().width));
  }
  kept.detids.insert(kept.detids.end(), given.detids.begin(), given.detids.end());
  kept.values.insert(kept.values.end(), given.values.begin(), given.values.end());
  *this = std::move(kept);
}

std::size_t Constants::cells_without_row(const ElectronicsMap& map) const {
  std::unordered_set<std::uint32_t> left;
  for (const std::uint32_t detid : map.detids) {
    if (gives_hits(detid) && (!spec().is_of_sipms() || subdetector_of(detid) != Subdetector::forward))
      left.insert(detid);
  }
  for (const std::uint32_t detid : detids) left.erase(detid);
  return left.size();
}

Table Constants::to_table() const {
  Table table;
  table.add("detid", detids);
  table.add("values", values, "", spec().width);
  return table;
}

Constants Constants::from_table(Constant constant, const Table& table) {
  Constants constants(constant);
  const ConstantSpec& spec = constants.spec();
  const auto detids = table.get<std::uint32_t>("detid");
  const auto values = table.get<double>("values", detids.size() * spec.width);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= spec.least && values[i] <= spec.most) continue;
    throw InputError(
        fmt::format("row {} holds {}, not a number from {} to {}", i / spec.width, values[i], spec.least, spec.most));
  }
  constants.detids.assign(detids.begin(), detids.end());
  constants.values.assign(values.begin(), values.end());
  return constants;
}

Table SipmShape::to_table() const {
  Table table;
  table.add_scalar<std::int32_t>("number", number);
  return table;
}

SipmShape SipmShape::from_table(const Table& table) {
  const auto number = table.scalar<std::int32_t>("number");
  if (number != measured && number != simulated)
    throw InputError(fmt::format("the shape is {}, not {} or {}", number, measured, simulated));
  return {number};
}

Conditions::Conditions() {
  for (const ConstantSpec& spec : specs) tables.emplace_back(spec.constant);
}

}  // namespace fedreco::hcal
