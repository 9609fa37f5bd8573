#include "hcal/electronics_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/input_error.hpp"
#include "hcal/detid_names.hpp"

namespace fedreco::hcal {
namespace {

/// The crates in the order of their FEDs: nine for HB and HE, then three for HF.
constexpr std::array crates{24, 20, 21, 25, 31, 35, 37, 34, 30, 22, 29, 32};
constexpr int central_crates = 9;

struct Rings {
  Subdetector subdetector;
  int first;
  int last;
  int first_depth;
  int last_depth;
  int phi_step;
};

using enum Subdetector;
constexpr auto run3_rings = std::to_array<Rings>({{barrel, 1, 15, 1, 4, 1},
                                                  {barrel, 16, 16, 1, 3, 1},
                                                  {endcap, 16, 16, 4, 4, 1},
                                                  {endcap, 17, 17, 2, 3, 1},
                                                  {endcap, 18, 18, 1, 5, 1},
                                                  {endcap, 19, 20, 1, 6, 1},
                                                  {endcap, 21, 25, 1, 6, 2},
                                                  {endcap, 26, 28, 1, 7, 2},
                                                  {endcap, 29, 29, 1, 3, 2},
                                                  {forward, 29, 39, 1, 4, 2},
                                                  {forward, 40, 41, 1, 4, 4}});

constexpr auto run1_rings = std::to_array<Rings>({{barrel, 1, 14, 1, 1, 1},
                                                  {barrel, 15, 16, 1, 2, 1},
                                                  {endcap, 16, 16, 3, 3, 1},
                                                  {endcap, 17, 17, 1, 1, 1},
                                                  {endcap, 18, 20, 1, 2, 1},
                                                  {endcap, 21, 26, 1, 2, 2},
                                                  {endcap, 27, 28, 1, 3, 2},
                                                  {endcap, 29, 29, 1, 2, 2},
                                                  {outer, 1, 15, 4, 4, 1},
                                                  {forward, 29, 39, 1, 2, 2},
                                                  {forward, 40, 41, 1, 2, 4}});

std::vector<std::uint32_t> cells_of(Subdetector subdetector, std::span<const Rings> all_rings) {
  std::vector<std::uint32_t> cells;
  for (int iphi = 1; iphi <= 72; ++iphi) {
    for (const Rings& rings : all_rings) {
      if (rings.subdetector != subdetector || iphi % rings.phi_step != rings.phi_step - 1) continue;
      for (int ieta = -rings.last; ieta <= rings.last; ++ieta) {
        for (int depth = rings.first_depth; std::abs(ieta) >= rings.first && depth <= rings.last_depth; ++depth) {
          cells.push_back(CellId{subdetector, ieta, iphi, depth}.raw());
        }
      }
    }
  }
  return cells;
}

void assign_cells(Subdetector subdetector, std::span<const int> own_crates, int fibre_channels, ElectronicsMap& map) {
  const std::vector<std::uint32_t> cells = cells_of(subdetector, run3_rings);
  std::size_t next = 0;
  for (std::size_t crate = 0; crate < own_crates.size(); ++crate) {
    const std::size_t end = cells.size() * (crate + 1) / own_crates.size();
    for (int place = 0; next < end; ++place) {
      const int fibre = place / fibre_channels;
      // In each group of three boards, the first reads HB, the last reads HE, and the middle one reads both.
      if (subdetector != forward && (fibre % 72 < 36) != (subdetector == barrel)) continue;
      map.electronics_ids.push_back(
          Address{own_crates[crate], fibre / 24 + 1, fibre % 24, place % fibre_channels}.raw());
      map.detids.push_back(cells[next++]);
    }
  }
}

/// Fills twelve spigots of each DCC. Each cell of depth 1 also gives a trigger tower.
void assign_vme_cells(Subdetector subdetector, int first_dcc, ElectronicsMap& map) {
  constexpr int spigots = 12;
  for (int place = 0; const std::uint32_t detid : cells_of(subdetector, run1_rings)) {
    const int on_htr = place % VmeAddress::spigot_channels;
    const int spigot = place++ / VmeAddress::spigot_channels;
    const int dcc = first_dcc + spigot / spigots;
    map.electronics_ids.push_back(VmeAddress::of_number(dcc, spigot % spigots, on_htr).raw());
    map.detids.push_back(detid);
    const CellId cell = CellId::of_raw(detid);
    if (cell.depth != 1) continue;
    map.electronics_ids.push_back(VmeAddress::of_number(dcc, spigot % spigots, on_htr, true).raw());
    map.detids.push_back(detid_of("ht", cell.ieta, cell.iphi, 0));
  }
}

}  // namespace

int usual_fed(int crate, int slot) {
  return 1100 + 2 * static_cast<int>(std::ranges::find(crates, crate) - crates.begin()) + (slot > 6 ? 1 : 0);
}

ElectronicsMap ElectronicsMap::from_rules() {
  ElectronicsMap map;
  assign_cells(barrel, std::span(crates).first(central_crates), 8, map);
  assign_cells(endcap, std::span(crates).first(central_crates), 6, map);
  assign_cells(forward, std::span(crates).subspan(central_crates), 4, map);
  return map;
}

ElectronicsMap ElectronicsMap::from_run1_rules() {
  ElectronicsMap map;
  assign_vme_cells(barrel, 0, map);
  assign_vme_cells(endcap, 9, map);
  assign_vme_cells(forward, 18, map);
  assign_vme_cells(outer, 24, map);
  return map;
}

Table ElectronicsMap::to_table() const {
  Table table;
  table.add("electronics_id", electronics_ids);
  table.add("detid", detids);
  return table;
}

ElectronicsMap ElectronicsMap::from_table(const Table& table) {
  constexpr std::size_t most_rows = 1'000'000;
  const auto ids = table.get<std::uint32_t>("electronics_id");
  const auto detids = table.get<std::uint32_t>("detid", ids.size());
  if (ids.size() > most_rows) throw InputError(fmt::format("the map is over the limit of {} rows", most_rows));
  for (const std::uint32_t id : ids) {
    if (!is_vme_id(id) && !Address::of_raw(id).is_valid())
      throw InputError(fmt::format("{:#x} is not an electronics id", id));
  }
  return {{ids.begin(), ids.end()}, {detids.begin(), detids.end()}};
}

}  // namespace fedreco::hcal
