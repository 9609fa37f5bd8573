#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/table.hpp"
#include "daq/detectors.hpp"

namespace fedreco {

struct JobConfig;
struct Tables;

struct Step {
  std::string name;
  daq::Detector detector;  ///< Whose fragments it reads.
  std::vector<std::string> collections;
  std::vector<std::string> tables;   ///< The conditions it needs.
  std::vector<std::string> needs{};  ///< The earlier steps that it brings in.
  /// Throws InputError if the user's tables cannot be meant for these events.
  std::function<void(const JobConfig&, const Tables&)> check_tables{};
  /// Whether a fragment is of a format that it decodes, where its detector has others too.
  std::function<bool(Bytes)> decodes{};
};

/// In seconds since 1970, both ends included.
struct TimeSpan {
  std::int64_t first;
  std::int64_t last;
};

/// A table that applies where the user gives none.
struct BuiltinTable {
  /// What becomes of it on events that `simulate` did not make.
  enum class Kind : std::uint8_t {
    rule,      ///< A rule or constant of CMS's: used.
    stand_in,  ///< For something that CMS measures: used only with --allow-builtin.
    invented,  ///< Never used.
  };

  std::string name;
  Kind kind;
  std::string flag;  ///< Of `fedreco conditions`, to supply the real one.
  std::function<Table()> make;
  std::vector<std::string> not_needed_for{};  ///< The collections of its step that do without it.
  /// Whether built-in values would reach the results, where that is not just whether its entry is built in.
  std::function<bool(const Tables&)> is_lacking{};
  /// The times of the events that its entry may be used for, if it depends on the time.
  std::function<std::optional<TimeSpan>(const Tables&)> times{};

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
const BuiltinTable& builtin_table(std::string_view name);

}  // namespace fedreco
