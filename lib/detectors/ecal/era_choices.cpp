#include "detectors/ecal/era_choices.hpp"

#include "detectors/ecal/constant_tables.hpp"
#include "io/text/json.hpp"

namespace fedreco::ecal {

int bunch_spacing(const Tables& tables) {
  const Constants stored = load(Constant::bunch_spacing, tables);
  // The fit has one spacing, so an edit of either row of the built-in entry sets it.
  for (const Subdetector part : {Subdetector::barrel, Subdetector::endcap}) {
    const auto spacing = static_cast<int>(stored.of(part)[0]);
    if (is_given(Constant::bunch_spacing, tables) || spacing != 25) return spacing;
  }
  const daq::Era era = tables.era();
  if (era != daq::Era::none && era == tables.era_of_run) return tables.bunch_spacing_of_run;
  return era == daq::Era::run1 ? daq::run1_bunch_spacing : 25;
}

void add_era_choices(const JobConfig& /*config*/, const Tables& tables, io::Json& json) {
  json["bunch_spacing"] = bunch_spacing(tables);
}

}  // namespace fedreco::ecal
