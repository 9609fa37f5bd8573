#include "detectors/catalogue.hpp"

#include <algorithm>

namespace fedreco {
namespace {

template <class T>
std::vector<T> of_all_detectors(std::vector<T> DetectorEntry::*list) {
  std::vector<T> all;
  for (const DetectorEntry& entry : catalogue()) all.insert(all.end(), (entry.*list).begin(), (entry.*list).end());
  return all;
}

}  // namespace

const std::vector<DetectorEntry>& catalogue() {
  static const std::vector<DetectorEntry> entries{pixel_entry(), ecal_entry(), hcal_entry(), daq_entry()};
  return entries;
}

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = of_all_detectors(&DetectorEntry::steps);
  return steps;
}

const std::vector<BuiltinTable>& all_tables() {
  static const std::vector<BuiltinTable> tables = of_all_detectors(&DetectorEntry::tables);
  return tables;
}

const BuiltinTable& builtin_table(std::string_view name) {
  return all_tables().at(std::ranges::find(all_tables(), name, &BuiltinTable::name) - all_tables().begin());
}

}  // namespace fedreco
