#include "detectors/catalogue.hpp"

#include <algorithm>

#include "detectors/calo/description.hpp"
#include "detectors/daq/description.hpp"
#include "detectors/ecal/description.hpp"
#include "detectors/hcal/description.hpp"
#include "detectors/pixel/description.hpp"

namespace fedreco {
namespace {

template <class T>
std::vector<T> of_all_detectors(std::vector<T> DetectorEntry::*list) {
  std::vector<T> all;
  for (const DetectorEntry& entry : catalogue()) all.insert(all.end(), (entry.*list).begin(), (entry.*list).end());
  return all;
}

}  // namespace

void DetectorEntry::add_step(Step step, const std::vector<CollectionSpec>& made, const std::vector<TableSpec>& needed) {
  step.detector = detector.value_or(step.detector);
  step.collections = members_of<std::string>(made, &CollectionSpec::name);
  step.tables = members_of<std::string>(needed, &TableSpec::name);
  steps.push_back(std::move(step));
  collections.insert(collections.end(), made.begin(), made.end());
  for (const TableSpec& table : needed) {
    if (std::ranges::count(tables, table.name, &TableSpec::name) == 0) tables.push_back(table);
  }
}

const std::vector<DetectorEntry>& catalogue() {
  static const std::vector entries{pixel::describe(), ecal::describe(), hcal::describe(), calo::describe(),
                                   daq::describe()};
  return entries;
}

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps = of_all_detectors(&DetectorEntry::steps);
  return steps;
}

const std::vector<CollectionSpec>& all_collections() {
  static const std::vector<CollectionSpec> collections = of_all_detectors(&DetectorEntry::collections);
  return collections;
}

const std::vector<TableSpec>& all_tables() {
  static const std::vector<TableSpec> tables = of_all_detectors(&DetectorEntry::tables);
  return tables;
}

const CollectionSpec* find_collection(std::string_view name) {
  const auto found = std::ranges::find(all_collections(), name, &CollectionSpec::name);
  return found == all_collections().end() ? nullptr : &*found;
}

const TableSpec& table_spec(std::string_view name) {
  return all_tables().at(std::ranges::find(all_tables(), name, &TableSpec::name) - all_tables().begin());
}

}  // namespace fedreco
