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

SpikeCuts spike_cuts(const JobConfig& config, const Tables& tables) {
  const auto* named = std::ranges::find(spike_cut_names, config.get<Config>().spike_cuts);
  if (named != spike_cut_names.end()) return static_cast<SpikeCuts>(named - spike_cut_names.begin());
  return tables.era() == daq::Era::run1 ? SpikeCuts::run1 : SpikeCuts::run2;
}

void add_era_choices(const JobConfig& config, const Tables& tables, io::Json& json) {
  json["bunch_spacing"] = bunch_spacing(tables);
  json["ecal_spike_cuts"] = spike_cut_names.at(static_cast<std::size_t>(spike_cuts(config, tables)));
}

}  // namespace fedreco::ecal
