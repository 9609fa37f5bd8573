#include "detectors/ecal/description.hpp"

#include "detectors/ecal/constant_tables.hpp"
#include "detectors/ecal/era_choices.hpp"
#include "detectors/ecal/payloads.hpp"
#include "detectors/ecal/table_files.hpp"
#include "detectors/job_keys.hpp"
#include "detectors/table_request.hpp"
#include "ecal/config.hpp"

namespace fedreco::ecal {
namespace {

EndcapMap read_map(const std::string& path, const TableRequest& /*request*/) { return io::read_ecal_map(path); }

}  // namespace

DetectorEntry describe() {
  DetectorEntry entry{.detector = daq::Detector::ecal,
                      .make_chain = make_chain,
                      .job_keys = keys_of<Config>,
                      .examples = {"conditions --ecal-map EEMap.txt -o conditions.h5",
                                   "conditions --base old.h5 --runs 320000- --ecal-intercalib ic.xml -o new.h5"}};
  std::vector tables{with_routes(
      whole_table(TableSpec::Kind::invented, {"--ecal-map", "The electronics map of the ECAL endcaps: EEMap.txt"},
                  read_map, EndcapMap::from_rules),
      map_routes())};
  for (const ConstantSpec& spec : constant_specs()) {
    if (spec.constant != Constant::thresholds) tables.push_back(describe_table(spec));
  }
  entry.add_step({.name = "ecal",
                  .add_era_choices = add_era_choices,
                  .checked_tables = {std::string(spec_of(Constant::bunch_spacing).table_name)}},
                 {{.name = "ecal/digis", .is_kept_by_default = false, .key = {"detid"}},
                  {.name = "ecal/rechits", .key = {"detid"}},
                  {.name = "ecal/errors"}},
                 tables);
  return entry;
}

}  // namespace fedreco::ecal
