#pragma once

#include "hcal/conditions.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco::hcal {

inline io::Conditions stored(const Conditions& conditions) {
  io::Conditions all;
  all.add(io::ConditionsEntry::of(conditions.map, "test"));
  all.add(io::ConditionsEntry::of(conditions.shape, "test", !conditions.reco_params.by_detid.empty()));
  all.add(io::ConditionsEntry::of(conditions.reco_params, "test"));
  all.add(io::ConditionsEntry::of(conditions.characteristics, "test"));
  for (const Constants& table : conditions.tables) all.add(io::entry_of(table, "test"));
  return all;
}

/// The built-in conditions, with a map that has only the given channels.
inline Conditions conditions_with(const std::vector<std::pair<Address, CellId>>& channels) {
  Conditions conditions;
  conditions.map = {};
  for (const auto& [address, cell] : channels) {
    conditions.map.electronics_ids.push_back(address.raw());
    conditions.map.detids.push_back(cell.raw());
  }
  return conditions;
}

}  // namespace fedreco::hcal
