#include "detectors/hcal/description.hpp"

#include "detectors/builtin_conditions.hpp"
#include "detectors/hcal/era_choices.hpp"
#include "detectors/hcal/map_check.hpp"
#include "detectors/hcal/payloads.hpp"
#include "detectors/hcal/table_files.hpp"
#include "detectors/job_keys.hpp"
#include "detectors/table_request.hpp"
#include "hcal/config.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco::hcal {
namespace {

using Kind = TableSpec::Kind;

constexpr const char* unit_flag = "--hcal-unit";

ElectronicsMap read_map(const std::string& path, const TableRequest& request) {
  const auto [map, odd_rows] = io::read_hcal_map(path);
  if (!odd_rows.empty()) {
    request.warn(fmt::format("the map has {} odd rows, all for channels that give no hit. The first is {}",
                             odd_rows.size(), odd_rows.front()));
  }
  return map;
}

SipmShape read_sipm_shape(const std::string& number, const TableRequest& /*request*/) { return {std::stoi(number)}; }

/// Cells that the files leave out keep their earlier values.
void read_constants(const ConstantSpec& spec, const TableSpec::Values& paths, const TableRequest& request) {
  std::optional<io::ChargeUnit> unit;
  if (const auto name = request.value_of(unit_flag)) unit = name == "fc" ? io::ChargeUnit::fc : io::ChargeUnit::adc;
  Constants given(spec.constant);
  for (const std::string& path : paths) {
    if (io::read_hcal_constants(path, unit, given))
      request.warn(fmt::format("{} has no #U line; its HF cells show that it is in ADC counts", path));
  }
  const std::string source = fmt::format("{}", fmt::join(paths, ", "));
  const io::ConditionsEntry* map = request.conditions.holding_at(ElectronicsMap::table_name, request.range.first);
  if (const std::size_t left = map == nullptr ? 0 : given.cells_without_row(map->as<ElectronicsMap>()); left > 0) {
    request.warn(
        fmt::format("{} gives {} rows; {} cells keep their earlier values", source, given.detids.size(), left));
  }
  // The values are made when an entry is loaded, because one file may patch thousands of entries.
  const auto rows = std::make_shared<const Constants>(std::move(given));
  request.conditions.patch(spec.table_name, request.range, [&](const io::ConditionsEntry* earlier) {
    const io::ConditionsEntry before = earlier != nullptr ? *earlier : builtin_entry(table_spec(spec.table_name));
    const auto load = [before, rows] {
      auto table = io::load_constants<Constants>(before, rows->constant);
      table.patch(*rows);
      return table.to_table();
    };
    return std::vector<io::ConditionsEntry>{{before.name, {}, source, false, load, source, before.origin}};
  });
}

bool may_have_sipms(const Tables& tables) {
  return tables.era() != daq::Era::run1 && tables.era() != daq::Era::from_2015;
}

bool is_lacking(const ConstantSpec& spec, const Tables& tables, const FedIds& feds) {
  if (spec.is_of_sipms && !may_have_sipms(tables)) return false;
  const io::ConditionsEntry& entry = tables[spec.table_name];
  if (entry.builtin) return true;
  // A test stand's FED may read any part of the detector.
  const bool may_read_outer = !std::ranges::all_of(feds, daq::is_hb_he_hf_fed);
  // A quality file that lists only the bad channels is complete.
  return spec.constant != Constant::quality && !tables[ElectronicsMap::table_name].builtin &&
         io::load_constants<Constants>(entry, spec.constant)
                 .cells_without_row(tables.get<ElectronicsMap>(), may_read_outer) > 0;
}

}  // namespace

TableSpec describe_table(const ConstantSpec& spec) {
  return {.name = std::string(spec.table_name),
          .kind = spec.is_cms_default ? Kind::rule : Kind::stand_in,
          .flag = {.name = std::string(spec.flag),
                   .help = fmt::format("The HCAL's {}. Repeat the flag to add more cells", spec.meaning),
                   .may_repeat = true},
          .read = std::bind_front(read_constants, std::cref(spec)),
          .make_builtin = [&spec] { return Constants(spec.constant).to_table(); },
          .is_lacking = std::bind_front(is_lacking, std::cref(spec)),
          .routes = routes_of(spec.constant)};
}

DetectorEntry describe() {
  DetectorEntry entry{.detector = daq::Detector::hcal,
                      .make_chain = make_chain,
                      .job_keys = keys_of<Config>,
                      .earlier_defaults = {{"hcal.drop_status_from", "32770"},
                                           {"hcal.method0.phase", "6"},
                                           {"hcal.method0.phase_as_in_simulation", "true"},
                                           {"hcal.mahi.chi2_switch", "-1"}},
                      .reader_flags = {{.name = unit_flag,
                                        .help = "The unit of pedestals and widths in a file that has no #U line",
                                        .choices = {"adc", "fc"}}}};
  std::vector tables{with_routes(whole_table(Kind::invented, {"--hcal-emap", "The HCAL electronics map"}, read_map,
                                             ElectronicsMap::from_rules),
                                 map_routes()),
                     whole_table(Kind::rule,
                                 {.name = "--hcal-sipm-shape",
                                  .help = "The SiPM pulse shape (default: each cell's, from --conddb, or else 207 for "
                                          "recorded events and 208 for simulated events)",
                                  .choices = {"207", "208"}},
                                 read_sipm_shape)};
  for (const ConstantSpec& spec : constant_specs()) {
    if (spec.constant != Constant::thresholds) tables.push_back(describe_table(spec));
  }
  tables.push_back(database_table(RecoParams::table_name, Kind::rule, RecoParams{}.to_table(), reco_param_routes()));
  tables.push_back(database_table(SipmCharacteristics::table_name, Kind::rule, SipmCharacteristics{}.to_table(),
                                  characteristic_routes()));
  tables.back().is_lacking = [](const Tables& all, const FedIds& /*feds*/) {
    return all[SipmCharacteristics::table_name].builtin && may_have_sipms(all);
  };
  for (TableSpec& table : tables) table.not_needed_for = {"hcal/digis", "hcal/samples", "hcal/umnio", "hcal/errors"};
  entry.add_step({.name = "hcal",
                  .check_map = check_map,
                  .add_era_choices = add_era_choices,
                  .checked_tables = names_of<ElectronicsMap, SipmShape, RecoParams>()},
                 {{.name = "hcal/digis",
                   .is_kept_by_default = false,
                   .key = {"fed", "crate", "slot", "spigot", "fiber", "channel", "flavour"},
                   .references = {{"first_sample", "hcal/samples"}}},
                  {.name = "hcal/samples",
                   .is_kept_by_default = false,
                   .owner = CollectionSpec::Owner{"hcal/digis", "first_sample", "n_samples"}},
                  {.name = "hcal/umnio"},
                  {.name = "hcal/rechits", .key = {"detid"}},
                  {.name = "hcal/errors"}},
                 tables);
  return entry;
}

}  // namespace fedreco::hcal
