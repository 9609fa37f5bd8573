#include "detectors/hcal/era_choices.hpp"

#include "hcal/conditions.hpp"
#include "io/text/json.hpp"

namespace fedreco::hcal {

EraChoices EraChoices::of(const JobConfig& config, const Tables& tables) {
  using daq::Era;
  const Era era = tables.era();
  const bool is_before_run3 = era != Era::none && era < Era::from_2022;
  const bool is_recorded = era != Era::none && tables.origin == Origin::recorded;
  const HbMinus hb_minus_of_era = era == Era::run1 ? HbMinus::run1 : HbMinus::run2;
  const SipmShape shape_of_era{is_recorded ? SipmShape::measured : SipmShape::simulated};
  const auto& settings = config.get<Config>();
  const Windows of_era = tables.period_of_run == 2009 ? Windows{4, 13, 2} : Windows{};
  return {settings.given_chi2_switch.value_or(is_before_run3 ? 15.0F : -1.0F),
          settings.given_phase_as_in_simulation.value_or(!is_before_run3),
          is_before_run3 && is_recorded ? hb_minus_of_era : HbMinus::none,
          given_by_user<SipmShape>(tables).value_or(shape_of_era).number,
          era <= Era::run1,
          {settings.given_central_window.value_or(of_era.central),
           settings.given_central_phase.value_or(of_era.central_phase),
           settings.given_forward_window.value_or(of_era.forward)}};
}

ElectronicsMap map_for(const Tables& tables) {
  if (!tables[ElectronicsMap::table_name].builtin) return tables.get<ElectronicsMap>();
  // An invented map would give real digis wrong ids, so they get no map instead.
  if (tables.origin != Origin::simulate) return {};
  return tables.is_simulated_run1() ? ElectronicsMap::from_run1_rules() : tables.get<ElectronicsMap>();
}

void add_era_choices(const JobConfig& config, const Tables& tables, io::Json& json) {
  const EraChoices choices = EraChoices::of(config, tables);
  json["hcal_chi2_switch"] = choices.chi2_switch;
  json["hcal_phase_as_in_simulation"] = choices.phase_as_in_simulation;
  json["hcal_hb_minus"] = std::array{"none", "run1", "run2"}.at(static_cast<std::size_t>(choices.hb_minus));
  const bool is_by_cell = !tables[RecoParams::table_name].builtin && !given_by_user<SipmShape>(tables);
  json["hcal_sipm_shape"] = is_by_cell ? io::Json("cell") : io::Json(choices.sipm_shape);
  json["hcal_vme_method"] = choices.sums_vme_channels ? "window_sum" : "mahi";
  json["hcal_window_sum"] = {{"length", choices.windows.central},
                             {"phase", choices.windows.central_phase},
                             {"forward_length", choices.windows.forward}};
}

}  // namespace fedreco::hcal
