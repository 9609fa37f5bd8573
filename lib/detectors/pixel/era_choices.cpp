#include "detectors/pixel/era_choices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "detectors/pixel/detector_tables.hpp"
#include "io/text/json.hpp"
#include "sim/pixel_detector.hpp"

namespace fedreco::pixel {
namespace {

using daq::Era;

constexpr Thresholds one_threshold{4000, 4000};

/// Built-in gains that were edited in the file count as the user's, if there is an era to choose their form.
bool has_own_gains(const Tables& tables) {
  const io::ConditionsEntry& entry = gains_entry(tables);
  if (!entry.builtin || tables.era() == Era::none) return !entry.builtin;
  static const std::string builtin_id = io::ConditionsEntry::of(sim::pixel_gains(), "").content_id();
  return entry.content_id() != builtin_id;
}

}  // namespace

EraChoices EraChoices::of(const JobConfig& config, const Tables& tables) {
  if (layout_for(tables).phase == Phase::zero)
    return {GainForm::run2, {given_by_user<Thresholds>(tables).value_or(one_threshold), false, Phase::zero}};
  const Era era = tables.era();
  // The built-in gains are in the Run 2 form in any year.
  const GainForm form_of_era = era >= Era::from_2022 && has_own_gains(tables) ? GainForm::run3 : GainForm::run2;
  const GainForm form = given_by_user<StatedGainForm>(tables).value_or(StatedGainForm{form_of_era}).form;
  const bool has_one_threshold = era == Era::none ? form == GainForm::run3 : era == Era::from_2022;
  return {form,
          {given_by_user<Thresholds>(tables).value_or(has_one_threshold ? one_threshold : Thresholds{}),
           config.get<Config>().morphing.value_or(era >= Era::from_2025)}};
}

std::vector<std::string> tables_of_choices() {
  std::vector<std::string> names = names_of<Cabling, Gains, StatedGainForm, Thresholds>();
  names.emplace_back(Gains::offline_table_name);
  return names;
}

void add_era_choices(const JobConfig& config, const Tables& tables, io::Json& json) {
  const auto [form, clustering] = EraChoices::of(config, tables);
  json["pixel_phase"] = static_cast<int>(clustering.phase);
  if (clustering.phase == Phase::one) json["pixel_gain_form"] = form == GainForm::run2 ? "run2" : "run3";
  json["pixel_thresholds"] = {clustering.thresholds.layer1, clustering.thresholds.other};
  json["pixel_morphing"] = clustering.morphing;
}

void check_gains(const JobConfig& config, const Tables& tables) {
  if (!has_own_gains(tables)) return;
  const io::ConditionsEntry& entry = gains_entry(tables);
  const auto gains = entry.as<Gains>();
  check_detector(tables, entry.name, gains.layout());
  try {
    gains.check_plausible(EraChoices::of(config, tables).gain_form);
  } catch (const InputError& error) {
    throw InputError(entry.place,
                     fmt::format("for events of the era '{}', {}. Give --pixel-gains from the period of these events, "
                                 "or state the form with --pixel-gain-form",
                                 daq::name(tables.era()), error.what()));
  }
}

// Such a file records the form only in the factors of the gains. It also has the thresholds that are usual with that
// form. The user did not choose those, so they are left to the era unless they were edited.
void migrate_gain_forms(io::Conditions& conditions) {
  if (conditions.has(StatedGainForm::table_name)) return;
  io::Conditions migrated;
  migrated.path = conditions.path;
  for (const io::ConditionsEntry& entry : conditions.entries()) {
    const bool is_usual =
        entry.name == Thresholds::table_name && entry.source.starts_with("usual with") &&
        entry.as<Thresholds>() == (entry.source == "usual with run3 gains" ? one_threshold : Thresholds{});
    migrated.add(is_usual ? io::ConditionsEntry::of(Thresholds{}, "built-in", true) : entry, entry.validity);
  }
  for (const io::ConditionsEntry& entry : conditions.entries()) {
    if (entry.name != Gains::table_name) continue;
    const GainForm form = entry.builtin ? GainForm::run2 : entry.as<Gains>().form();
    const bool was_stated = form == GainForm::run3;
    migrated.add(io::ConditionsEntry::of(StatedGainForm{form}, was_stated ? "run3" : "built-in", !was_stated),
                 entry.validity);
  }
  conditions = std::move(migrated);
}

}  // namespace fedreco::pixel
