#include "detectors/pixel/description.hpp"

#include "detectors/builtin_conditions.hpp"
#include "detectors/job_keys.hpp"
#include "detectors/pixel/alignment.hpp"
#include "detectors/pixel/detector_tables.hpp"
#include "detectors/pixel/era_choices.hpp"
#include "detectors/pixel/geometry_file.hpp"
#include "detectors/pixel/payloads.hpp"
#include "detectors/pixel/table_files.hpp"
#include "detectors/table_request.hpp"
#include "pixel/modules.hpp"
#include "sim/pixel_detector.hpp"
#include "sim/pixel_geometry.hpp"
#include "tracking/config.hpp"

namespace fedreco::pixel {
namespace {

using Kind = TableSpec::Kind;
using tracking::BeamSpot;
using tracking::Field;
using tracking::Geometry;

Cabling read_cabling(const std::string& path, const TableRequest& request) {
  Cabling cabling = io::read_pixel_cabling(path);
  std::size_t all_rocs = 0;
  for (int module = 0; module < cabling.layout().modules(); ++module)
    all_rocs += size_of(cabling.layout(), module).rocs();
  if (cabling.rocs.size() < all_rocs) {
    request.warn(fmt::format("{} has {} of the {} ROCs; data from the other ROCs will be recorded as errors", path,
                             cabling.rocs.size(), all_rocs));
  }
  return cabling;
}

StatedGainForm read_gain_form(const std::string& name, const TableRequest& request) {
  if (!request.value_of("--pixel-gains") && !request.value_of(std::string(database_flag)))
    throw InputError("--pixel-gain-form needs --pixel-gains or --conddb");
  return {name == "run3" ? GainForm::run3 : GainForm::run2};
}

Gains read_gains(const std::string& path, const TableRequest& request) {
  request.conditions.add(builtin_entry(table_spec(Gains::offline_table_name)), request.range);
  if (const auto form = request.value_of("--pixel-gain-form"))
    return io::read_pixel_gains(path, read_gain_form(*form, request).form);
  // A form that was stated for earlier gains must not hold for these.
  request.conditions.add(io::ConditionsEntry::of(StatedGainForm{}, "built-in", true), request.range);
  return io::read_pixel_gains(path, std::nullopt);
}

Thresholds read_thresholds(const std::string& text, const TableRequest& /*request*/) {
  const auto parts = split(text, ",");
  const auto layer1 = parse_number<std::uint32_t>(parts.front());
  const auto other = parse_number<std::uint32_t>(parts.back());
  if (parts.size() == 2 && layer1 && other) return {*layer1, *other};
  throw InputError(
      fmt::format("--pixel-thresholds '{}': give two whole numbers of electrons, such as 2000,4000", text));
}

Geometry read_geometry(const std::string& path, const TableRequest& /*request*/) {
  return io::read_pixel_geometry(path);
}

BeamSpot read_beam_spot(const std::string& text, const TableRequest& /*request*/) {
  return naming(fmt::format("--beam-spot '{}'", text), [&] {
    const auto parts = split(text, ",");
    BeamSpot spot;
    for (std::size_t axis = 0; axis < spot.position.size(); ++axis) {
      const auto value = parts.size() == spot.position.size() ? parse_number<float>(parts[axis]) : std::nullopt;
      if (!value) throw InputError("give three numbers in cm, such as 0.01,0.04,-0.3");
      spot.position[axis] = *value;
    }
    spot.validate();
    return spot;
  });
}

Field read_field(const std::string& text, const TableRequest& /*request*/) {
  return naming(fmt::format("--field '{}'", text), [&] {
    const auto tesla = parse_number<double>(trim(text));
    if (!tesla) throw InputError("give a number in tesla, such as 3.8");
    const Field field{*tesla};
    field.validate();
    return field;
  });
}

bool has_stand_ins(const io::ConditionsEntry& entry) { return entry.builtin || entry.has_column("builtin"); }

std::array<TableSpec, 2> describe_gains() {
  Table no_module;
  no_module.add("module", std::vector<std::uint16_t>());
  std::array tables{with_routes(whole_table<Gains>(Kind::stand_in, {"--pixel-gains", "The pixel gains: gain.bin"},
                                                   read_gains, [] { return sim::pixel_gains(); }),
                                trigger_gain_routes()),
                    database_table(Gains::offline_table_name, Kind::stand_in, no_module, offline_gain_routes())};
  for (TableSpec& table : tables) {
    table.not_needed_for = {"pixel/errors"};  // The digis hold a charge in electrons, so they too need the gains.
    table.is_lacking = [name = table.name](const Tables& all, const FedIds& /*feds*/) {
      const bool is_asked_for =
          gains_entry(all).name == name || (name == Gains::offline_table_name && all[name].is_gap);
      return is_asked_for && has_stand_ins(all[name]);
    };
  }
  return tables;
}

void add_clustering(DetectorEntry& entry) {
  const auto [gains, offline_gains] = describe_gains();
  entry.add_step(
      {.name = "pixel",
       .check_tables = check_gains,
       .check_map = check_cabling,
       .add_era_choices = add_era_choices,
       .checked_tables = tables_of_choices()},
      {{.name = "pixel/digis",
        .is_kept_by_default = false,
        .key = {"module", "row", "col"},
        .references = {{"cluster", "pixel/clusters"}}},
       {.name = "pixel/clusters", .key = {"module", "min_row", "min_col"}},
       {.name = "pixel/modules", .key = {"module"}, .references = {{"first_cluster", "pixel/clusters"}}},
       {.name = "pixel/errors"}},
      {with_routes(whole_table<Cabling>(
                       Kind::invented, {"--pixel-cabling", "The pixel cabling: CSV, cablingMap.bin or pixelToLNK text"},
                       read_cabling, [] { return sim::pixel_cabling(); }),
                   cabling_routes()),
       database_table(BadRocs::table_name, Kind::rule, BadRocs{}.to_table(), bad_roc_routes()), gains, offline_gains,
       whole_table(Kind::rule,
                   {.name = "--pixel-gain-form",
                    .help = "The form of the gains from --pixel-gains or --conddb (default: chosen by the era)",
                    .choices = {"run2", "run3"}},
                   read_gain_form),
       whole_table(Kind::rule,
                   {"--pixel-thresholds", "The minimum charge of a cluster, in electrons (default: chosen by the era)",
                    "BPIX1,OTHER"},
                   read_thresholds)});
}

void add_tracking(DetectorEntry& entry) {
  constexpr double vertex_window = 0.05;  // cm
  TableSpec geometry = whole_table(
      Kind::invented, {"--pixel-geometry", "The positions and hit errors of the pixel modules: CSV or cpefast.bin"},
      read_geometry, sim::pixel_geometry);
  geometry.kind_for = kind_of_builtin_geometry;
  geometry.is_lacking = [](const Tables& tables, const FedIds& /*feds*/) {
    return has_stand_ins(tables[Geometry::table_name]);
  };
  geometry.routes = geometry_routes();
  TableSpec beam_spot =
      whole_table(Kind::stand_in, {"--beam-spot", "The beam spot in cm (default 0,0,0)", "X,Y,Z"}, read_beam_spot);
  beam_spot.routes = beam_spot_routes();
  beam_spot.is_by_event = true;
  entry.add_step({.name = "hits",
                  .needs = {"pixel"},
                  .check_tables = check_geometry,
                  .checked_tables = names_of<Cabling, Geometry>()},
                 {{.name = "pixel/hits", .key = {"module"}, .same_rows_as = "pixel/clusters"}}, {geometry, beam_spot});
  entry.add_step(
      {.name = "tracks",
       .needs = {"hits"},
       .check_tables = check_field,
       .checked_tables = names_of<Field>(),
       .work_limits = {"tracking.max_tests", "tracking.max_links_per_hit"}},
      {{.name = "pixel/tracks",
        .is_object = true,
        .key = {"hits"},
        .key_items = 4,
        .references = {{"hits", "pixel/hits"}, {"vertex", "pixel/vertices"}}}},
      {with_routes(
          whole_table(Kind::rule,
                      {"--field", "The magnetic field along +z in the pixel detector (default 3.8112024)", "TESLA"},
                      read_field),
          field_routes())});
  entry.add_step(
      {.name = "vertices", .needs = {"tracks"}, .work_limits = {"tracking.max_tests"}},
      {{.name = "pixel/vertices", .is_object = true, .nearest = CollectionSpec::Nearest{"z", vertex_window}}}, {});
}

}  // namespace

DetectorEntry describe() {
  DetectorEntry entry{
      .detector = daq::Detector::pixel,
      .make_chain = make_chain,
      .job_keys = keys_of<Config, tracking::Config>,
      .earlier_defaults = {{"tracking.max_tests", "2000000000"}, {"tracking.max_links_per_hit", "32"}},
      .migrate_tables = migrate_gain_forms,
      .examples = {"conditions --pixel-cabling pixelToLNK.ascii --beam-spot 0.073,0.041,0 -o conditions.h5"}};
  add_clustering(entry);
  add_tracking(entry);
  return entry;
}

}  // namespace fedreco::pixel
