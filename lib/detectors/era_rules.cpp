#include "detectors/era_rules.hpp"

#include <fmt/format.h>

#include "ecal/conditions.hpp"
#include "hcal/conditions.hpp"
#include "io/store/constants_entry.hpp"
#include "io/text/json.hpp"

namespace fedreco {
namespace {

using daq::Era;

/// A built-in entry that was edited in place is the user's too.
template <class Content>
std::optional<Content> given(const Tables& tables) {
  const auto content = tables.get<Content>();
  return tables[Content::table_name].builtin && content == Content{} ? std::nullopt : std::optional(content);
}

}  // namespace

PixelChoices PixelChoices::of(const JobConfig& config, const Tables& tables) {
  using namespace pixel;
  const Era era = tables.era();
  // The built-in gains are in the Run 2 form in any year.
  const bool is_run3 = era >= Era::from_2022 && !tables[Gains::table_name].builtin;
  const GainForm form =
      given<StatedGainForm>(tables).value_or(StatedGainForm{is_run3 ? GainForm::run3 : GainForm::run2}).form;
  const bool has_one_threshold = era == Era::none ? form == GainForm::run3 : era == Era::from_2022;
  return {form,
          {given<Thresholds>(tables).value_or(Thresholds{has_one_threshold ? 4000U : 2000U, 4000}),
           config.pixel.morphing.value_or(era >= Era::from_2025)}};
}

void check_pixel_gains(const JobConfig& config, const Tables& tables) {
  const io::ConditionsEntry& entry = tables[pixel::Gains::table_name];
  if (entry.builtin) return;
  const auto gains = entry.as<pixel::Gains>();
  try {
    gains.check_plausible(PixelChoices::of(config, tables).gain_form);
  } catch (const InputError& error) {
    throw InputError(entry.place, fmt::format("for events of the era '{}', {}. Give --pixel-gains of their own period, "
                                              "or say the form with --pixel-gain-form",
                                              daq::name(tables.era()), error.what()));
  }
}

int bunch_spacing(const Tables& tables) {
  constexpr auto constant = ecal::Constant::bunch_spacing;
  const io::ConditionsEntry& entry = tables[ecal::spec_of(constant).table_name];
  const auto stored = static_cast<int>(io::load_constants<ecal::Constants>(entry, constant).of(0)[0]);
  if (!entry.builtin || stored != 25) return stored;
  const Era era = tables.era();
  if (era != Era::none && era == tables.era_of_run) return tables.bunch_spacing_of_run;
  return era == Era::run1 ? 50 : 25;
}

HcalChoices HcalChoices::of(const JobConfig& config, const Tables& tables) {
  using namespace hcal;
  const Era era = tables.era();
  const bool is_before_run3 = era != Era::none && era < Era::from_2022;
  const bool is_recorded = era != Era::none && tables.origin == Origin::recorded;
  const HbMinus of_era = era == Era::run1 ? HbMinus::run1 : HbMinus::run2;
  return {
      config.hcal.given_chi2_switch.value_or(is_before_run3 ? 15.0F : -1.0F),
      config.hcal.given_phase_as_in_simulation.value_or(!is_before_run3),
      is_before_run3 && is_recorded ? of_era : HbMinus::none,
      given<SipmShape>(tables).value_or(SipmShape{is_recorded ? SipmShape::measured : SipmShape::simulated}).number};
}

std::string describe_choices(const JobConfig& config, const Tables& tables) {
  io::Json json{{"era", daq::name(tables.era())}};
  if (config.runs("pixel")) {
    const auto [form, clustering] = PixelChoices::of(config, tables);
    json["pixel_gain_form"] = form == pixel::GainForm::run2 ? "run2" : "run3";
    json["pixel_thresholds"] = {clustering.thresholds.layer1, clustering.thresholds.other};
    json["pixel_morphing"] = clustering.morphing;
  }
  if (config.runs("ecal")) json["bunch_spacing"] = bunch_spacing(tables);
  if (config.runs("hcal")) {
    const HcalChoices choices = HcalChoices::of(config, tables);
    json["hcal_chi2_switch"] = choices.chi2_switch;
    json["hcal_phase_as_in_simulation"] = choices.phase_as_in_simulation;
    json["hcal_hb_minus"] = std::array{"none", "run1", "run2"}.at(static_cast<std::size_t>(choices.hb_minus));
    json["hcal_sipm_shape"] = choices.sipm_shape;
  }
  return io::to_text(json);
}

}  // namespace fedreco
