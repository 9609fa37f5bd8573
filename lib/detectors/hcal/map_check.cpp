#include "detectors/hcal/map_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hcal/electronics_map.hpp"

namespace fedreco::hcal {
namespace {

/// The cells that a map reaches through each kind of crate. HO is left out, because it stayed on VME long after the
/// rest.
struct CellsByCrate {
  std::set<std::uint32_t> vme;
  std::set<std::uint32_t> utca;
  bool has_vme_rows = false;

  explicit CellsByCrate(const ElectronicsMap& map) {
    for (std::size_t row = 0; row < map.detids.size(); ++row) {
      const bool is_vme = is_vme_id(map.electronics_ids[row]);
      const std::uint32_t detid = map.detids[row];
      has_vme_rows = has_vme_rows || is_vme;
      if (gives_hits(detid) && subdetector_of(detid) != Subdetector::outer) (is_vme ? vme : utca).insert(detid);
    }
  }
};

}  // namespace

void check_map(const Tables& tables, const Readout& readout) {
  const io::ConditionsEntry& entry = tables[ElectronicsMap::table_name];
  if (entry.builtin || readout.feds.empty()) return;
  const CellsByCrate cells(tables.get<ElectronicsMap>());
  const auto refuse = [&](std::string_view of_map, std::string_view of_run) {
    throw InputError(entry.place, fmt::format("this map has cells that only {} crates read, but run {} was read out "
                                              "through {} crates. Give --hcal-emap from the period of these events",
                                              of_map, readout.run, of_run));
  };

  // A map of 2015 or 2016 has rows of both kinds, but it is not that of Run 1.
  const bool is_vme_only = std::ranges::all_of(readout.feds, daq::is_vme_hcal_fed);
  const bool needs_utca = !std::ranges::includes(cells.vme, cells.utca);
  if (is_vme_only && needs_utca && (!cells.has_vme_rows || tables.era() == daq::Era::run1)) refuse("uTCA", "VME");

  const bool has_central_vme = std::ranges::any_of(
      readout.feds, [](std::uint32_t fed) { return daq::is_vme_hcal_fed(fed) && daq::is_hb_he_hf_fed(fed); });
  if (!is_vme_only && !has_central_vme && cells.utca.empty() && !cells.vme.empty()) refuse("VME", "uTCA");
}

}  // namespace fedreco::hcal
