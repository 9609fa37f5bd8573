// The ECAL's payloads in CMS's database.

#include "detectors/ecal/payloads.hpp"

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"
#include "ecal/conditions.hpp"
#include "io/foreign/conddb/archive.hpp"
#include "io/text/plausibility.hpp"

namespace fedreco::ecal {
namespace {

using namespace io::conddb;

/// The items are in the order of the hashed indices. The barrel or the endcaps may have none.
Type container_of(Type item) {
  const Type items = vector_of(std::move(item));
  return class_of({{"eb", class_of({{"items", items}})}, {"ee", class_of({{"items", items}})}});
}

PayloadType container_type(std::string_view item_name, Type item) {
  return {fmt::format("EcalCondObjectContainer<{}>", item_name), {container_of(std::move(item))}};
}

PayloadType sequence_type(std::string name) {
  const Type times = vector_of(class_of({{"t1 t2 t3", class_of({{"value", u64}})}}));
  return {std::move(name),
          {class_of({{"points", container_of(class_of({{"p", row_of(laser_points, f32)}}))}, {"times", times}})}};
}

/// One table's record, and how its payload gives the values.
struct Source {
  std::string record;
  PayloadType type;
  /// In a container, the column of the barrel, in which "eb" becomes "ee" for the endcaps. Otherwise the barrel's
  /// columns.
  std::string columns;
};

const std::map<Constant, Source>& sources() {
  using enum Constant;
  static const std::map<Constant, Source> all = [] {
    const PayloadType floats = container_type("float", f32);
    const auto floats_of = [](std::string_view item_name, Type values) {
      return container_type(item_name, class_of({{"values", std::move(values)}}));
    };
    const auto pair_of = [](std::string name, const Type& type) {
      return PayloadType{std::move(name), {class_of({{"eb ee", type}})}};
    };
    const std::string values = "eb.items.values";
    return std::map<Constant, Source>{
        {pedestals, {"EcalPedestalsRcd", floats_of("EcalPedestal", row_of(6, f32)), values}},
        {gain_ratios, {"EcalGainRatiosRcd", floats_of("EcalMGPAGainRatio", row_of(2, f32)), values}},
        {templates, {"EcalPulseShapesRcd", floats_of("EcalPulseShape", array_of(12, f32)), values}},
        {covariances,
         {"EcalPulseCovariancesRcd", floats_of("EcalPulseCovariance", array_of(12, array_of(12, f32))), values}},
        {status, {"EcalChannelStatusRcd", floats_of("EcalChannelStatusCode", u16), values}},
        {intercalib, {"EcalIntercalibConstantsRcd", floats, "eb.items"}},
        {time_calib, {"EcalTimeCalibConstantsRcd", floats, "eb.items"}},
        {laser_reference, {"EcalLaserAPDPNRatiosRefRcd", floats, "eb.items"}},
        {laser_alpha, {"EcalLaserAlphasRcd", floats, "eb.items"}},
        {thresholds, {"EcalPFRecHitThresholdsRcd", floats, "eb.items"}},
        {laser, {"EcalLaserAPDPNRatiosRcd", sequence_type("EcalLaserAPDPNRatios"), "points.eb.items.p"}},
        {linear, {"EcalLinearCorrectionsRcd", sequence_type("EcalTimeDependentCorrections"), "points.eb.items.p"}},
        {adc_to_gev, {"EcalADCToGeVConstantRcd", pair_of("EcalADCToGeVConstant", f32), "eb"}},
        {time_offset, {"EcalTimeOffsetConstantRcd", pair_of("EcalTimeOffsetConstant", f32), "eb"}},
        {sample_mask, {"EcalSampleMaskRcd", pair_of("EcalSampleMask", u32), "eb"}},
        {correlations,
         {"EcalSamplesCorrelationRcd",
          {"EcalSamplesCorrelation", {class_of({{"eb12 eb6 eb1 ee12 ee6 ee1", vector_of(f64)}})}},
          "eb12 eb6 eb1"}},
        {time_bias,
         {"EcalTimeBiasCorrectionsRcd",
          {"EcalTimeBiasCorrections", {class_of({{"eb_amplitude eb_shift ee_amplitude ee_shift", vector_of(f32)}})}},
          "eb_amplitude eb_shift"}}};
  }();
  return all;
}

std::vector<double> numbers_of(const Table& payload, std::string_view barrel_column, Subdetector part) {
  std::string name(barrel_column);
  if (part == Subdetector::endcap) name.replace(name.find("eb"), 2, "ee");
  return numbers_in(payload, name);
}

/// The last point is repeated to fill the row. Without points there is no correction.
std::vector<float> time_bias_row(const std::vector<double>& amplitudes, const std::vector<double>& shifts) {
  if (amplitudes.size() != shifts.size() || amplitudes.size() > time_bias_points) {
    throw InputError(fmt::format("it has {} amplitudes and {} shifts, and must have equally many, up to {}",
                                 amplitudes.size(), shifts.size(), time_bias_points));
  }
  std::vector<float> row(2 * time_bias_points);
  for (std::size_t point = 0; point < time_bias_points && !shifts.empty(); ++point) {
    row[2 * point] = static_cast<float>(amplitudes[std::min(point, shifts.size() - 1)]);
    row[2 * point + 1] = static_cast<float>(shifts[std::min(point, shifts.size() - 1)]);
  }
  return row;
}

Constants by_subdetector(const ConstantSpec& spec, const Table& payload) {
  const std::vector<std::string_view> columns = split(sources().at(spec.constant).columns, " ");
  Constants table(spec.constant);
  for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap}) {
    if (spec.constant == Constant::time_bias) {
      table.set(part, time_bias_row(numbers_of(payload, columns[0], part), numbers_of(payload, columns[1], part)));
      continue;
    }
    std::vector<float> row;
    for (const std::string_view column : columns) {
      const std::vector<double> values = numbers_of(payload, column, part);
      if (values.size() * columns.size() != static_cast<std::size_t>(spec.width))
        throw InputError(fmt::format("it has a list of {} values, not {}", values.size(), spec.width / columns.size()));
      row.insert(row.end(), values.begin(), values.end());
    }
    table.set(part, row);
  }
  return table;
}

void expect_items(std::size_t items, int crystals) {
  if (items != static_cast<std::size_t>(crystals))
    throw InputError(fmt::format("it has {} items for the {} crystals of the {}", items, crystals,
                                 crystals == barrel_count ? "barrel" : "endcaps"));
}

/// Real payloads have a few crystals with NaN or absurd values. These keep their built-in values, as stand-ins.
Constants by_crystal(const ConstantSpec& spec, const Payloads& payloads) {
  const io::Fail fail = [](const std::string& cause) { throw InputError(cause); };
  const auto is_valid = [&](float value) { return value >= spec.valid.least && value <= spec.valid.most; };
  const auto width = static_cast<std::size_t>(spec.width);
  Constants table(spec.constant);
  table.builtin_crystals.assign(crystal_count, 1);
  io::UsualValues usual(spec.usual, endcap_count / 2);
  std::vector<float> row;
  for (const auto& [part, first, count] :
       {std::tuple(Subdetector::barrel, 0, barrel_count), {Subdetector::endcap, barrel_count, endcap_count}}) {
    const std::vector<double> values = numbers_of(payloads.main(), sources().at(spec.constant).columns, part);
    if (values.empty()) continue;
    expect_items(values.size() / width, count);
    for (int i = 0; i < count; ++i) {
      row.assign(&values[i * width], &values[i * width] + width);
      usual.add(row[spec.usual_place], fail);
      if (!std::ranges::all_of(row, is_valid)) continue;
      table.set(first + i, row);
      table.builtin_crystals[first + i] = 0;
    }
  }
  usual.check();
  if (const auto left = std::ranges::count(table.builtin_crystals, 1); left > 0) {
    payloads.warn(fmt::format("{} crystals have no usable value, and get built-in {}", left, spec.meaning));
  } else {
    table.builtin_crystals.clear();
  }
  return table;
}

Table make_constants(const ConstantSpec& spec, const Payloads& payloads) {
  Constants table = spec.by_crystal ? by_crystal(spec, payloads) : by_subdetector(spec, payloads.main());
  for (int point = 0; spec.has_times() && point < laser_points; ++point) {
    const auto times =
        payloads.main().get<std::uint64_t>(fmt::format("times.t{}.value", point + 1), laser_region_count);
    for (int region = 0; region < laser_region_count; ++region)
      table.times[region * laser_points + point] = times[region];
  }
  table.check();
  return table.to_table();
}

Table make_map(const Payloads& payloads) {
  const EndcapMap map{payloads.main().copy<std::uint32_t>("ee.items.electronics_id")};
  expect_items(map.electronics.size(), endcap_count);
  map.check();
  return map.to_table();
}

}  // namespace

std::vector<DatabaseRoute> map_routes() {
  static const PayloadType type = container_type("EcalMappingElement", class_of({{"electronics_id trigger_id", u32}}));
  return {{{{"EcalMappingElectronicsRcd", &type}}, make_map}};
}

std::vector<DatabaseRoute> routes_of(Constant constant) {
  const auto source = sources().find(constant);
  if (source == sources().end()) return {};
  return {
      {{{source->second.record, &source->second.type}}, std::bind_front(make_constants, std::cref(spec_of(constant)))}};
}

}  // namespace fedreco::ecal
