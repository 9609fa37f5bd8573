#include "ecal/endcap_map.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numbers>

#include "core/input_error.hpp"

namespace fedreco::ecal {

const std::vector<std::uint32_t>& raw_ids() {
  static const std::vector<std::uint32_t> ids = [] {
    std::vector<std::uint32_t> all;
    for (int index = 0; index < barrel_count; ++index) all.push_back(BarrelId::of_hashed(index).raw());
    for (int place = 0; place < 2 * 100 * 100; ++place) {
      const EndcapId id{place % 100 + 1, place / 100 % 100 + 1, place < 100 * 100 ? -1 : 1};
      if (id.is_valid()) all.push_back(id.raw());
    }
    return all;
  }();
  return ids;
}

EndcapMap EndcapMap::from_rules() {
  EndcapMap map;
  std::array<std::map<int, int>, dcc_count + 1> channels;
  for (const std::uint32_t raw : std::span(raw_ids()).subspan(barrel_count)) {
    const EndcapId id = EndcapId::of_raw(raw);
    const int x = (id.ix - 1) / 5;
    const int y = (id.iy - 1) / 5;
    const double degrees = std::atan2(y - 9.5, x - 9.5) * 180 / std::numbers::pi;
    const int dcc = static_cast<int>((degrees + 390) / 40) % 9 + (id.iz > 0 ? 46 : 1);
    const int next_channel = static_cast<int>(channels.at(dcc).size()) + 1;
    const int channel = channels.at(dcc).try_emplace(20 * y + x, next_channel).first->second;
    map.electronics.push_back(ElectronicsId{dcc, channel, (id.ix - 1) % 5 + 1, (id.iy - 1) % 5 + 1}.packed());
  }
  return map;
}

ElectronicsId EndcapMap::electronics_of(int dense_index) const {
  if (dense_index < barrel_count) return BarrelId::of_hashed(dense_index).electronics();
  return ElectronicsId::unpacked(electronics[dense_index - barrel_count]);
}

int EndcapMap::laser_region_of(int dense_index) const {
  if (dense_index < barrel_count) return BarrelId::of_hashed(dense_index).laser_region();
  return EndcapId::of_raw(raw_ids()[dense_index]).laser_region(electronics_of(dense_index).dcc);
}

void EndcapMap::check() const {
  std::vector<bool> taken(ElectronicsId::count);
  for (int index = barrel_count; index < crystal_count; ++index) {
    const EndcapId id = EndcapId::of_raw(raw_ids()[index]);
    const ElectronicsId address = electronics_of(index);
    const bool fits = address.is_valid() && (id.iz > 0 ? address.dcc > 45 : address.dcc < 10);
    if (!fits || taken[address.index()]) {
      throw InputError(
          fmt::format("crystal ({}, {}, {}) has DCC {}, channel {}, strip {}, xtal {}, {}", id.ix, id.iy, id.iz,
                      address.dcc, address.channel, address.strip, address.xtal,
                      fits ? "but another crystal has the same address" : "which is not an address of that endcap"));
    }
    taken[address.index()] = true;
  }
}

Table EndcapMap::to_table() const {
  Table table;
  table.add("electronics_id", electronics);
  return table;
}

EndcapMap EndcapMap::from_table(const Table& table) {
  EndcapMap map{table.copy<std::uint32_t>("electronics_id", endcap_count)};
  map.check();
  return map;
}

}  // namespace fedreco::ecal
