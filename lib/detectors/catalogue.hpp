#pragma once

// Each detector is described once, in detectors/NAME/description.cpp. The commands, their help texts, the job file and
// the engine all work from that description.

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/table.hpp"
#include "daq/detectors.hpp"
#include "detectors/database_route.hpp"

namespace fedreco {

namespace io {
class Conditions;
}
class Chain;
class JobConfig;
struct JobKey;
struct TableRequest;
struct Tables;

using daq::FedIds;

/// A run, and the FEDs of one detector that a few of its events have.
struct Readout {
  std::uint32_t run;
  FedIds feds;

  auto operator<=>(const Readout&) const = default;
};

struct Step {
  std::string name;
  std::vector<std::string> needs{};  ///< The earlier steps that must run with this one.
  /// Throws InputError if the user's tables cannot be meant for these events.
  void (*check_tables)(const JobConfig&, const Tables&) = nullptr;
  /// Throws InputError if the user's map is of another detector or of another time.
  void (*check_map)(const Tables&, const Readout&) = nullptr;
  /// Adds the settings that depend on the era to the JSON object that the output records for each run.
  void (*add_era_choices)(const JobConfig&, const Tables&, nlohmann::ordered_json&) = nullptr;
  /// The tables that the three functions above get. They are called again only when one of these changes.
  std::vector<std::string> checked_tables{};
  std::vector<std::string> work_limits{};  ///< The job keys that limit the work per event.

  /// The step works on this detector's data. DetectorEntry::add_step sets it if the entry has a detector.
  daq::Detector detector = daq::Detector::other;

  // DetectorEntry::add_step fills in these members.
  std::vector<std::string> collections{};
  std::vector<std::string> tables{};
};

/// A collection that a step makes, and how `fedreco compare` pairs its rows between two files. The pairing may use only
/// collections that are listed earlier.
struct CollectionSpec {
  /// For example, each sample belongs to the digi whose columns first_sample and n_samples cover it.
  struct Owner {
    std::string collection;
    std::string first_column;
    std::string count_column;
  };
  /// For example, a vertex is paired with the vertex that is nearest in z.
  struct Nearest {
    std::string column;
    double max_distance;
  };

  std::string name;
  bool is_kept_by_default = true;
  bool is_object = false;          ///< `--keep objects` keeps it, as it does every collection of errors.
  std::vector<std::string> key{};  ///< The columns that identify a row. Rows with equal keys are paired in order.
  std::size_t key_items = std::numeric_limits<std::size_t>::max();  ///< How many items of a wide key column count.
  std::string same_rows_as{};  ///< A collection that has one row for each row of this one.
  std::optional<Owner> owner{};
  std::optional<Nearest> nearest{};
  /// For each column that holds row numbers, the collection that they refer to.
  std::map<std::string, std::string> references{};
};

/// In seconds since 1970, both ends included.
struct TimeSpan {
  std::int64_t first;
  std::int64_t last;
};

/// A flag of `fedreco conditions`.
struct TableFlag {
  std::string name;
  std::string help;
  std::string form = "FILE";  ///< How the help shows the value.
  std::vector<std::string> choices{};
  bool may_repeat = false;

  [[nodiscard]] bool names_files() const { return form == "FILE" && choices.empty(); }
};

/// A table of conditions.
struct TableSpec {
  /// Whether the built-in table may be used for events that `simulate` did not make.
  enum class Kind : std::uint8_t {
    rule,      ///< It is a rule or a constant of CMS, and is always used.
    stand_in,  ///< It stands for something that CMS measures, and is used only with --allow-builtin.
    invented,  ///< It is never used.
  };
  using Values = std::vector<std::string>;

  std::string name;
  Kind kind;
  TableFlag flag;
  /// Adds the user's table to the request's conditions. It gets one value for each time that the flag was given.
  /// It is empty for a table that only CMS's database gives.
  std::function<void(const Values&, const TableRequest&)> read;
  std::function<Table()> make_builtin;
  std::vector<std::string> not_needed_for{};  ///< The collections of its step that can be made without the table.
  /// If it is set, it gives the kind for some events, in place of `kind`.
  std::function<Kind(const Tables&)> kind_for{};
  /// Says whether built-in values would reach the results of these FEDs. By default they do if the entry is built in.
  std::function<bool(const Tables&, const FedIds&)> is_lacking{};
  /// For a table that depends on time, gives the times of the events that its entry may be used for.
  std::function<std::optional<TimeSpan>(const Tables&)> times{};
  /// The ways to make the table from CMS's database. The first one that the user's tags allow is taken.
  std::vector<DatabaseRoute> routes{};
  bool is_by_event = false;  ///< The kernels take this table event by event, so a change does not end a block.
};

/// All that the rest of the program knows of one detector.
struct DetectorEntry {
  /// Whose fragments the chain reads. It is empty if the steps only work on the results of earlier steps.
  std::optional<daq::Detector> detector;
  std::unique_ptr<Chain> (*make_chain)();
  /// Lists the detector's keys of the job file, bound to their values in the configuration.
  std::vector<JobKey> (*job_keys)(JobConfig&) = nullptr;
  /// The defaults of job keys in results version 1, where they have changed since.
  std::map<std::string, std::string> earlier_defaults{};
  bool is_in_results_version_1 = true;
  /// Brings the tables of a conditions file from an earlier release into the present form.
  void (*migrate_tables)(io::Conditions&) = nullptr;
  std::vector<TableFlag> reader_flags{};  ///< Flags that give no table, but tell a reader how to read one.
  std::vector<std::string> examples{};    ///< Command lines for the help of `fedreco conditions`.

  std::vector<Step> steps{};
  std::vector<CollectionSpec> collections{};
  std::vector<TableSpec> tables{};

  /// Appends a step, with the collections that it makes and the tables that it needs. Steps may share a table.
  void add_step(Step step, const std::vector<CollectionSpec>& made, const std::vector<TableSpec>& needed);
};

// These lists are in the order in which the steps run.
const std::vector<DetectorEntry>& catalogue();
const std::vector<Step>& all_steps();
const std::vector<CollectionSpec>& all_collections();
const std::vector<TableSpec>& all_tables();

/// Returns null for a collection that no step lists, such as the events or the simulation's truth.
const CollectionSpec* find_collection(std::string_view name);
const TableSpec& table_spec(std::string_view name);

}  // namespace fedreco
