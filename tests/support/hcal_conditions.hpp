#pragma once

#include "hcal/conditions.hpp"
#include "io/store/constants_entry.hpp"

namespace fedreco::hcal {

inline io::Conditions stored(const Conditions& conditions) {
  io::Conditions all{
      {io::ConditionsEntry::of(conditions.map, "test"), io::ConditionsEntry::of(conditions.shape, "test")}, ""};
  for (const Constants& table : conditions.tables) all.entries.push_back(io::entry_of(table, "test"));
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
