#include "detectors/pixel/detector_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/lists.hpp"
#include "sim/phase0_geometry.hpp"
#include "sim/pixel_detector.hpp"
#include "sim/pixel_geometry.hpp"

namespace fedreco::pixel {
namespace {

using tracking::Geometry;

bool is_recorded_in(daq::Era era, const Tables& tables) {
  return tables.origin == Origin::recorded && tables.era() == era;
}

/// On 29 February 2012, the fibres of 32 barrel modules were exchanged. With the cabling from the other side of that
/// day, their hits would be misplaced without any error. The runs of that winter are not checked.
void check_date(const Cabling& cabling, std::uint32_t run) {
  constexpr std::int32_t exchange = 2012'02'29;
  constexpr std::uint32_t last_run_of_2011 = 184'000;
  constexpr std::uint32_t first_collisions_of_2012 = 190'000;
  const bool is_too_new = cabling.date >= exchange && run <= last_run_of_2011;
  const bool is_too_old = cabling.date != 0 && cabling.date < exchange && run >= first_collisions_of_2012;
  if (!is_too_new && !is_too_old) return;
  throw InputError(fmt::format(
      "this cabling is dated {}-{:02}-{:02}, but run {} was taken {} fibres were exchanged on 2012-02-29. Give "
      "--pixel-cabling {}",
      cabling.date / 10000, cabling.date / 100 % 100, cabling.date % 100, run, is_too_new ? "before" : "after",
      is_too_new ? "version 16" : "version 17 or later"));
}

}  // namespace

const Layout& layout_for(const Tables& tables) {
  const io::ConditionsEntry& entry = tables[Cabling::table_name];
  if (!entry.builtin) return layout_of(naming(entry.place, [&] { return Cabling::layout_of(entry.load()).phase; }));
  if (tables.origin == Origin::simulate) return tables.is_simulated_run1() ? phase0 : phase1;
  return tables.era() == daq::Era::run1 || tables.era() == daq::Era::from_2015 ? phase0 : phase1;
}

const io::ConditionsEntry& gains_entry(const Tables& tables) {
  const io::ConditionsEntry& offline = tables[Gains::offline_table_name];
  return offline.builtin ? tables[Gains::table_name] : offline;
}

Cabling cabling_for(const Tables& tables) {
  const Layout& layout = layout_for(tables);
  auto stored = tables.get<Cabling>();
  return stored.layout().phase == layout.phase ? stored : sim::pixel_cabling(layout);
}

Gains gains_for(const Tables& tables) {
  const Layout& layout = layout_for(tables);
  auto stored = gains_entry(tables).as<Gains>();
  return stored.layout().phase == layout.phase ? stored : sim::pixel_gains(layout);
}

Geometry geometry_for(const Tables& tables) {
  const Layout& layout = layout_for(tables);
  auto stored = tables.get<Geometry>();
  if (stored.layout().phase == layout.phase) return stored;
  if (layout.phase == Phase::one) return sim::pixel_geometry();
  return is_recorded_in(daq::Era::run1, tables) ? sim::phase0_as_installed() : sim::phase0_design();
}

TableSpec::Kind kind_of_builtin_geometry(const Tables& tables) {
  if (!tables[Geometry::table_name].builtin) return TableSpec::Kind::stand_in;
  // The detector was taken out after Run 1, and we do not know where it sat in 2015 and 2016.
  const bool is_known = layout_for(tables).phase == Phase::zero && !is_recorded_in(daq::Era::from_2015, tables);
  return is_known ? TableSpec::Kind::stand_in : TableSpec::Kind::invented;
}

void check_cabling(const Tables& tables, const Readout& readout) {
  const io::ConditionsEntry& entry = tables[Cabling::table_name];
  if (entry.builtin) return;
  const auto cabling = tables.get<Cabling>();
  const std::vector<std::uint16_t> cabled = cabling.feds();
  const auto has_fed = [&](auto is_wanted) { return std::ranges::any_of(readout.feds, is_wanted); };
  const bool has_phase0 = has_fed(daq::is_phase0_pixel_fed);
  // In 2016, a few Phase-1 modules were tried out beside the Phase-0 detector. A test stand may use any id.
  const bool is_of_other_detector =
      cabling.layout().phase == Phase::one
          ? has_fed([&](std::uint32_t fed) { return daq::is_phase0_pixel_fed(fed) && !contains(cabled, fed); })
          : !has_phase0 && has_fed(daq::is_phase1_pixel_fed);
  const bool is_of_other_era = cabling.layout().phase == Phase::zero && tables.era() >= daq::Era::from_2017;
  naming(entry.place, [&] {
    if (is_of_other_detector || is_of_other_era) {
      const char* other = (cabling.layout().phase == Phase::one ? phase0 : phase1).name();
      throw InputError(
          fmt::format("this cabling is of the {} pixel detector, but the {} of run {} is that of the {} detector. Give "
                      "--pixel-cabling for it, or leave out the pixels with --steps",
                      cabling.layout().name(), is_of_other_detector ? "readout" : "era", readout.run, other));
    }
    if (tables.origin == Origin::recorded && tables.era_of_run != daq::Era::none) check_date(cabling, readout.run);
  });
}

void check_detector(const Tables& tables, std::string_view table, const Layout& its_layout) {
  const Layout& wanted = layout_for(tables);
  if (its_layout.phase == wanted.phase) return;
  throw InputError(
      tables[table].place,
      fmt::format("this table is of the {} pixel detector, but the cabling is of the {} detector. Make the "
                  "conditions again, without it or with another {}",
                  its_layout.name(), wanted.name(), table_spec(table).flag.name));
}

void check_geometry(const JobConfig& /*config*/, const Tables& tables) {
  if (!tables[Geometry::table_name].builtin)
    check_detector(tables, Geometry::table_name, tables.get<Geometry>().layout());
}

void check_field(const JobConfig& /*config*/, const Tables& tables) {
  if (!tables.get<tracking::Field>().is_off()) return;
  const io::ConditionsEntry& entry = tables[tracking::Field::table_name];
  throw InputError(entry.place,
                   fmt::format("the magnet was off in the runs {}, so their tracks cannot be found. Leave out "
                               "these runs with --lumi-mask, or the tracks and vertices with --steps",
                               entry.validity.text()));
}

}  // namespace fedreco::pixel
