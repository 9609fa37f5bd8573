#pragma once

// The rule for using built-in tables on events that `simulate` did not make: see TableSpec::Kind. If a step has
// fragments to decode but lacks a table, the job is refused if the user named that step. Otherwise the step is left
// out.

#include "plan/plan.hpp"

namespace fedreco {

/// The tables without which steps cannot run.
struct Lack {
  std::vector<std::string> tables;
  std::vector<std::string> invented;  ///< Those of them for which --allow-builtin does not help.
  std::vector<std::string> gaps{};    ///< The tables whose tag in CMS's database has no payload for the events.

  void add(const Lack& more);
  /// Explains why the built-in tables cannot be used, and which flags supply the real ones.
  [[nodiscard]] std::string explain() const;
  static auto fields(auto& self) { return std::tie(self.tables, self.invented, self.gaps); }
};

/// How one step's tables fit some events.
struct TableFit {
  Lack lacking;
  std::vector<std::string> stand_ins;  ///< The built-in tables that are accepted because of --allow-builtin.
  std::vector<std::string> unmapped;   ///< Invented built-in maps that the kept collections do not need.
  std::vector<std::pair<std::string, TimeSpan>> timed;
  std::vector<std::string> by_time;  ///< The tables whose entry was chosen by the time.
};

/// It caches its results, because finding one means reading tables.
class TableRule {
 public:
  explicit TableRule(const Job& job) : job_(job) {}

  /// `tables` must be those of that step alone. Throws InputError if they cannot be right for these events.
  const TableFit& fit(const Step& step, const Tables& tables, const FedIds& feds);
  /// Calls the step's check_map, which throws InputError.
  void check_map(const Step& step, const Tables& tables, const Readout& readout);

 private:
  void check_once(const Step& step, const Tables& tables, const std::optional<Readout>& readout,
                  const std::function<void(const Tables&)>& check);

  const Job& job_;
  std::map<std::tuple<std::string, Tables, FedIds>, TableFit> fits_;
  std::set<std::tuple<std::string, Tables, std::optional<Readout>>> checked_;
};

/// Which steps have data in some inputs, and which tables the steps lack for those data.
struct MissingTables {
  std::vector<std::string> steps_with_data;
  Lack lack;
  std::string input;  ///< The first input for which a table is missing.

  void add(const MissingTables& more);
  static auto fields(auto& self) { return std::tie(self.steps_with_data, self.lack, self.input); }
};

/// It reads nothing if no step could be left out. It skips an unreadable input, which the job reports later.
MissingTables find_missing_tables(const Job& job, std::span<const std::filesystem::path> inputs);

/// Removes the steps that lack tables from the job, and returns a warning for each. Throws InputError if that leaves
/// nothing to do.
std::vector<std::string> leave_out_steps(Job& job, const MissingTables& missing);

}  // namespace fedreco
