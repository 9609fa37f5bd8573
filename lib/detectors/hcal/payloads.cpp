// The HCAL's payloads in CMS's database.

#include "detectors/hcal/payloads.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "daq/framing.hpp"
#include "detectors/tables.hpp"
#include "hcal/conditions.hpp"
#include "io/foreign/conddb/archive.hpp"
#include "io/text/plausibility.hpp"

namespace fedreco::hcal {
namespace {

using namespace io::conddb;

/// A table with an item for each cell. `item` has the members that follow the detid.
PayloadType cell_table(std::string name, std::vector<Members> item, bool has_unit = false) {
  item.insert(item.begin(), {"detid", u32});
  std::vector<Members> members{
      {"base",
       class_of({{"base", class_of({})}, {"HB HE HO HF HT ZDC CALIB CASTOR", vector_of(class_of(std::move(item)))}})}};
  if (has_unit) members.push_back({"unit_is_adc", boolean()});
  return {std::move(name), {class_of(std::move(members))}};
}

/// Before 2016, the fields of a cell's id were narrower.
std::uint32_t in_new_packing(std::uint32_t detid) {
  if (!gives_hits(detid) || daq::bit_field(detid, 24, 1) != 0) return detid;
  const auto field = [&](unsigned lowest, unsigned count) {
    return static_cast<int>(daq::bit_field(detid, lowest, count));
  };
  return CellId{subdetector_of(detid), field(13, 1) != 0 ? field(7, 6) : -field(7, 6), field(0, 7), field(14, 5)}.raw();
}

/// Calls `visit(detid, values)` for each cell that gives hits, with the values of the named members.
void for_each_cell(const Table& payload, std::string_view members,
                   const std::function<void(std::uint32_t, std::vector<double>&)>& visit) {
  for (const std::string_view part : {"HB", "HE", "HO", "HF"}) {
    const auto detids = payload.get<std::uint32_t>(fmt::format("base.{}.detid", part));
    std::vector<std::vector<double>> columns;
    for (const std::string_view member : split(members, " "))
      columns.push_back(numbers_in(payload, fmt::format("base.{}.{}", part, member)));
    std::vector<double> values;
    for (std::size_t row = 0; row < detids.size(); ++row) {
      values.clear();
      for (const std::vector<double>& column : columns) {
        const std::size_t width = column.size() / detids.size();
        std::ranges::copy(std::span(column).subspan(row * width, width), std::back_inserter(values));
      }
      if (gives_hits(detids[row])) visit(in_new_packing(detids[row]), values);
    }
  }
}

struct Source {
  std::string record;
  PayloadType type;
  std::string members = "values";
};

const std::map<Constant, Source>& sources() {
  using enum Constant;
  static const std::map<Constant, Source> all = [] {
    const PayloadType means = cell_table("HcalPedestals", {{"values widths", row_of(capid_count, f32)}}, true);
    const PayloadType matrices = cell_table("HcalPedestalWidths", {{"values", row_of(16, f32)}}, true);
    const PayloadType sipms = cell_table(
        "HcalSiPMParameters", {{"type", i32}, {"fc_per_pe dark_current", f32}, {"aux1", i32}, {"aux2", f32}});
    return std::map<Constant, Source>{
        {pedestals, {"HcalPedestalsRcd", means}},
        {widths, {"HcalPedestalWidthsRcd", matrices}},
        {effective_pedestals, {"HcalPedestalsRcd:effective", means}},
        {effective_widths, {"HcalPedestalWidthsRcd:effective", matrices}},
        {gains, {"HcalGainsRcd", cell_table("HcalGains", {{"values", row_of(capid_count, f32)}})}},
        {response_corrections, {"HcalRespCorrsRcd", cell_table("HcalRespCorrs", {{"values", f32}})}},
        {qie, {"HcalQIEDataRcd", cell_table("HcalQIEData", {{"values", row_of(32, f32)}})}},
        {qie_types, {"HcalQIETypesRcd", cell_table("HcalQIETypes", {{"values", i32}})}},
        {quality, {"HcalChannelQualityRcd", cell_table("HcalChannelQuality", {{"values", u32}})}},
        {thresholds, {"HcalPFCutsRcd", cell_table("HcalPFCuts", {{"values", row_of(2, f32)}})}},
        {sipm, {"HcalSiPMParametersRcd", sipms, "type fc_per_pe dark_current aux1 aux2"}}};
  }();
  return all;
}

/// A cell with NaN or an absurd value gets no row, and so a stand-in.
Table make_constants(const ConstantSpec& spec, const Payloads& payloads) {
  const io::Fail fail = [](const std::string& cause) { throw InputError(cause); };
  const auto is_valid = [&](double value) { return value >= spec.valid.least && value <= spec.valid.most; };
  const bool is_widths = spec.constant == Constant::widths || spec.constant == Constant::effective_widths;
  Constants table(spec.constant);
  io::UsualValues usual(spec.usual, 1000);
  std::size_t left = 0;
  for_each_cell(payloads.main(), sources().at(spec.constant).members,
                [&](std::uint32_t detid, std::vector<double>& row) {
                  if (is_widths) row = {std::sqrt(row[0]), std::sqrt(row[5]), std::sqrt(row[10]), std::sqrt(row[15])};
                  usual.add(row.back(), fail);
                  if (spec.has_unit()) row.push_back(payloads.main().scalar<std::uint8_t>("unit_is_adc"));
                  if (std::ranges::all_of(row, is_valid)) {
                    table.add(detid, row);
                  } else {
                    ++left;
                  }
                });
  usual.check();
  if (left > 0) payloads.warn(fmt::format("{} cells have no usable value, and get built-in {}", left, spec.meaning));
  return table.to_table();
}

Table make_map(const Payloads& payloads) {
  ElectronicsMap map;
  for (const std::string kind : {"precision", "trigger"}) {
    const auto ids = payloads.main().get<std::uint32_t>(kind + ".electronics_id");
    const auto detids = payloads.main().get<std::uint32_t>(kind + ".detid");
    for (std::size_t row = 0; row < ids.size(); ++row) {
      // No data can come from such an address, which only matters for a channel that gives hits.
      if (!gives_hits(detids[row]) && !is_vme_id(ids[row]) && !Address::of_raw(ids[row]).is_valid()) continue;
      map.electronics_ids.push_back(ids[row]);
      map.detids.push_back(in_new_packing(detids[row]));
    }
  }
  if (map.detids.empty()) throw InputError("it has no channel");
  return ElectronicsMap::from_table(map.to_table()).to_table();
}

Table make_reco_params(const Payloads& payloads) {
  RecoParams params;
  for_each_cell(payloads.main(), "param1", [&](std::uint32_t detid, const std::vector<double>& row) {
    const auto word = static_cast<std::uint32_t>(row[0]);
    const PulseChoice pulse{static_cast<int>(daq::bit_field(word, 18, 9)),
                            static_cast<float>(daq::bit_field(word, 2, 8)) / 4 - 32};
    // The oldest payloads have neither a shape nor a phase, and HF needs neither.
    if (pulse.shape != 0 && subdetector_of(detid) != Subdetector::forward) params.by_detid[detid] = pulse;
  });
  return RecoParams::from_table(params.to_table()).to_table();
}

Table make_characteristics(const Payloads& payloads) {
  const Table& payload = payloads.main();
  Table table;
  table.add("type", payload.copy<std::int32_t>("items.type"));
  table.add("nonlinearity", payload.copy<float>("items.lin"));
  table.add("crosstalk", payload.copy<float>("items.cross_talk"));
  return SipmCharacteristics::from_table(table).to_table();
}

}  // namespace

std::vector<DatabaseRoute> map_routes() {
  static const auto channels = [] { return vector_of(class_of({{"detid electronics_id", u32}})); };
  static const PayloadType type{"HcalElectronicsMap", {class_of({{"precision", channels()}, {"trigger", channels()}})}};
  return {{{{"HcalElectronicsMapRcd", &type}}, make_map}};
}

std::vector<DatabaseRoute> routes_of(Constant constant) {
  const Source& source = sources().at(constant);
  return {{{{source.record, &source.type}}, std::bind_front(make_constants, std::cref(spec_of(constant)))}};
}

std::vector<DatabaseRoute> reco_param_routes() {
  static const PayloadType type = cell_table("HcalRecoParams", {{"param1 param2", u32}});
  return {{{{"HcalRecoParamsRcd", &type}}, make_reco_params, names_of<SipmShape>()}};
}

std::vector<DatabaseRoute> characteristic_routes() {
  static const PayloadType type{"HcalSiPMCharacteristics",
                                {class_of({{"items", vector_of(class_of({{"type pixels", i32},
                                                                         {"lin", row_of(3, f32)},
                                                                         {"cross_talk", f32},
                                                                         {"aux1", i32},
                                                                         {"aux2", f32}}))}})}};
  return {{{{"HcalSiPMCharacteristicsRcd", &type}}, make_characteristics}};
}

}  // namespace fedreco::hcal
