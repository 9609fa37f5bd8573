#pragma once

// Each calorimeter uses one type for all its tables of constants, so the type alone does not name the table.

#include "io/store/conditions.hpp"

namespace fedreco::io {

template <class Constants, class Which>
Constants load_constants(const ConditionsEntry& entry, Which which) {
  const Table table = entry.load();
  return naming(entry.place, [&] { return Constants::from_table(which, table); });
}

template <class Constants>
ConditionsEntry entry_of(const Constants& constants, std::string source) {
  return ConditionsEntry::of_table(std::string(constants.spec().table_name), constants.to_table(), std::move(source),
                                   false);
}

}  // namespace fedreco::io
