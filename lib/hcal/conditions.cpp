#include "hcal/conditions.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "core/input_error.hpp"

namespace fedreco::hcal {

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

std::size_t Constants::cells_without_row(const ElectronicsMap& map, bool with_outer) const {
  std::unordered_set<std::uint32_t> left;
  for (const std::uint32_t detid : map.detids) {
    const Subdetector part = subdetector_of(detid);
    if (!gives_hits(detid) || (part == Subdetector::outer && !with_outer)) continue;
    if (!spec().is_of_sipms || part <= Subdetector::endcap) left.insert(detid);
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
    if (values[i] >= spec.valid.least && values[i] <= spec.valid.most) continue;
    throw InputError(fmt::format("row {} holds {}, not a number from {} to {}", i / spec.width, values[i],
                                 spec.valid.least, spec.valid.most));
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
  for (std::size_t i = 0; i < constant_specs().size(); ++i) tables.emplace_back(static_cast<Constant>(i));
}

}  // namespace fedreco::hcal
