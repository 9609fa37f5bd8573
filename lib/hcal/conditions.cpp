#include "hcal/conditions.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_set>

#include "core/input_error.hpp"
#include "hcal/pulse_shapes.hpp"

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
    const bool is_central_only = spec().is_of_sipms || constant == Constant::thresholds;
    if (!is_central_only || part <= Subdetector::endcap) left.insert(detid);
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

Table RecoParams::to_table() const {
  using Row = decltype(by_detid)::value_type;
  const auto pulses = members_of<PulseChoice>(by_detid, &Row::second);
  Table table;
  table.add("detid", members_of<std::uint32_t>(by_detid, &Row::first));
  table.add("shape", members_of<std::uint16_t>(pulses, &PulseChoice::shape));
  table.add("phase", members_of<float>(pulses, &PulseChoice::phase), "ns");
  return table;
}

RecoParams RecoParams::from_table(const Table& table) {
  constexpr float most_phase = 32;
  const auto detids = table.get<std::uint32_t>("detid");
  const auto shapes = table.get<std::uint16_t>("shape", detids.size());
  const auto phases = table.get<float>("phase", detids.size());
  RecoParams params;
  for (std::size_t row = 0; row < detids.size(); ++row) {
    if (!is_known_shape(shapes[row]) || !(std::abs(phases[row]) <= most_phase)) {
      throw InputError(
          fmt::format("cell {:#x} has the pulse shape {} and a phase of {} ns. The shape must be one of CMSSW's, and "
                      "the phase within {} ns",
                      detids[row], shapes[row], phases[row], most_phase));
    }
    params.by_detid[detids[row]] = {shapes[row], phases[row]};
  }
  return params;
}

Table SipmCharacteristics::to_table() const {
  using Row = decltype(by_type)::value_type;
  const auto responses = members_of<Response>(by_type, &Row::second);
  std::vector<float> nonlinearities;
  for (const Response& response : responses)
    std::ranges::copy(response.nonlinearity, std::back_inserter(nonlinearities));
  Table table;
  table.add("type", members_of<std::int32_t>(by_type, &Row::first));
  table.add("nonlinearity", nonlinearities, "", 3);
  table.add("crosstalk", members_of<float>(responses, &Response::crosstalk));
  return table;
}

SipmCharacteristics SipmCharacteristics::from_table(const Table& table) {
  const auto types = table.get<std::int32_t>("type");
  const auto terms = table.get<float>("nonlinearity", 3 * types.size());
  const auto crosstalks = table.get<float>("crosstalk", types.size());
  SipmCharacteristics all;
  for (std::size_t row = 0; row < types.size(); ++row) {
    const Response response{{terms[3 * row], terms[3 * row + 1], terms[3 * row + 2]}, crosstalks[row]};
    const bool is_finite = std::ranges::all_of(response.nonlinearity, [](float term) { return std::isfinite(term); });
    if (!is_finite || std::isnan(response.crosstalk) || response.crosstalk < 0 || response.crosstalk >= 1) {
      throw InputError(
          fmt::format("type {} has the non-linearity {} and the cross-talk {}. They must be finite, and the cross-talk "
                      "from 0 to under 1",
                      types[row], fmt::join(response.nonlinearity, ", "), response.crosstalk));
    }
    all.by_type[types[row]] = response;
  }
  return all;
}

Conditions::Conditions() {
  for (std::size_t i = 0; i < constant_specs().size(); ++i) tables.emplace_back(static_cast<Constant>(i));
}

}  // namespace fedreco::hcal
