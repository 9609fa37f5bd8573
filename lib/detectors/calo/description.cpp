#include "detectors/calo/description.hpp"

#include "calo/config.hpp"
#include "calo/hcal_geometry.hpp"
#include "calo/thresholds.hpp"
#include "detectors/calo/table_files.hpp"
#include "detectors/ecal/constant_tables.hpp"
#include "detectors/hcal/description.hpp"
#include "detectors/hcal/era_choices.hpp"
#include "detectors/job_keys.hpp"
#include "detectors/table_request.hpp"
#include "io/text/json.hpp"

namespace fedreco::calo {
namespace {

using Kind = TableSpec::Kind;

EcalGeometry read_geometry(const std::string& path, const TableRequest& /*request*/) {
  return io::read_ecal_geometry(path);
}
TowerMap read_tower_map(const std::string& path, const TableRequest& /*request*/) { return io::read_tower_map(path); }

void add_era_choices(const JobConfig& /*config*/, const Tables& tables, io::Json& json) {
  json["hcal_thresholds_year"] = thresholds_year_of(tables);
}

std::vector<CollectionSpec> clusters_of(const std::string& detector) {
  return {{.name = detector + "/clusters", .is_object = true, .key = {"seed"}},
          {.name = detector + "/fractions",
           .is_kept_by_default = false,
           .key = {"cluster", "hit"},
           .references = {{"cluster", detector + "/clusters"}, {"hit", detector + "/rechits"}}}};
}

}  // namespace

int thresholds_year_of(const Tables& tables) {
  const daq::Era era = tables.era();
  if (era == daq::Era::none) {
    // CMS's simulations of all years have the same run number, so only the map shows which photodetectors they have.
    const HcalGeometry cells(hcal::map_for(tables));
    return cells.is_upgraded(hcal::Subdetector::barrel)   ? 2023
           : cells.is_upgraded(hcal::Subdetector::endcap) ? 2018
                                                          : 2009;
  }
  return thresholds_year(std::max(daq::first_year(era), era == tables.era_of_run ? tables.period_of_run : 0));
}

DetectorEntry describe() {
  DetectorEntry entry{.detector = std::nullopt,
                      .make_chain = make_chain,
                      .job_keys = keys_of<Config>,
                      .is_in_results_version_1 = false};
  const TableSpec geometry = whole_table(
      Kind::stand_in, {"--ecal-geometry", "The positions of the ECAL's crystals: raw id, eta, phi and distance in cm"},
      read_geometry, EcalGeometry::nominal);
  const TableSpec tower_map = whole_table(
      Kind::rule,
      {"--ecal-tower-map", "The tower of each endcap crystal: CaloTowerEEGeometric.map (default: by direction)"},
      read_tower_map, TowerMap::by_direction);
  const TableSpec hcal_thresholds = hcal::describe_table(hcal::spec_of(hcal::Constant::thresholds));
  entry.add_step({.name = "ecal_clusters", .needs = {"ecal"}, .detector = daq::Detector::ecal}, clusters_of("ecal"),
                 {geometry, ecal::describe_table(ecal::spec_of(ecal::Constant::thresholds))});
  entry.add_step(
      {.name = "hcal_clusters", .needs = {"hcal"}, .add_era_choices = add_era_choices, .detector = daq::Detector::hcal},
      clusters_of("hcal"), {hcal_thresholds});
  entry.add_step({.name = "towers",
                  .needs = {"ecal", "hcal"},
                  .add_era_choices = add_era_choices,
                  .detector = daq::Detector::ecal},
                 {{.name = "calo/towers", .key = {"ieta", "iphi"}}, {.name = "calo/sums", .is_object = true}},
                 {geometry, tower_map, hcal_thresholds});
  return entry;
}

}  // namespace fedreco::calo
