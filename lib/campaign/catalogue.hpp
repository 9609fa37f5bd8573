#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/table.hpp"
#include "daq/detectors.hpp"

namespace fedreco::campaign {

struct Step {
  std::string name;
  daq::Detector detector;  ///< Whose fragments it reads.
  std::vector<std::string> collections;
  std::vector<std::string> tables;   ///< The conditions it needs.
  std::vector<std::string> needs{};  ///< The earlier steps that it brings in.
  std::string without_time{};        ///< A warning, if it matters that an event has no time.
};

/// A table that applies where the user gives none.
struct BuiltinTable {
  enum class Kind : std::uint8_t {
    cms_default,   ///< Right for CMS's events too.
    calibration,   ///< Used on them with a warning.
    map,           ///< Refused on them.
    optional_map,  ///< Left out on them, with a warning.
  };

  std::string name;
  Kind kind;
  std::string flag;  ///< Of `fedreco conditions`, to supply the real one; it takes a file, unless its value follows.
  std::function<Table()> make;

  template <class Content>
  static BuiltinTable of(Kind kind, std::string flag, Content (*content)()) {
    return {std::string(Content::table_name), kind, std::move(flag), [content] { return content().to_table(); }};
  }
};

template <class... Content>
std::vector<std::string> table_names() {
  return {std::string(Content::table_name)...};
}

class Chain;

/// All that a job needs to know of one detector.
struct DetectorEntry {
  daq::Detector detector;
  std::vector<Step> steps;
  std::vector<BuiltinTable> tables;
  std::function<std::unique_ptr<Chain>()> make_chain;
};

DetectorEntry pixel_entry();
DetectorEntry ecal_entry();
DetectorEntry hcal_entry();
DetectorEntry daq_entry();

/// In the order in which they run.
const std::vector<DetectorEntry>& catalogue();
const std::vector<Step>& all_steps();
const std::vector<BuiltinTable>& all_tables();

}  // namespace fedreco::campaign
