#pragma once

// The rule for using built-in tables on events that `simulate` did not make: see TableSpec::Kind. If a step has
// fragments to decode but lacks a table, the job is refused if the user named that step. Otherwise the step is left
// out.

#include <list>

#include "plan/plan.hpp"

namespace fedreco {

/// How one step's tables fit some events.
struct TableFit {
  std::vector<std::string> lacking;    ///< The tables without which the step cannot run.
  std::vector<std::string> stand_ins;  ///< The built-in tables that are accepted because of --allow-builtin.
  std::vector<std::string> unmapped;   ///< Invented built-in maps that the kept collections do not need.
  std::vector<std::pair<std::string, TimeSpan>> timed;
};

/// It caches its results, because finding one means reading tables.
class TableRule {
 public:
  explicit TableRule(const Job& job) : job_(job) {}

  /// `tables` must hold only that step's tables. Throws InputError if they cannot be right for these events.
  const TableFit& fit(const Step& step, const Tables& tables);

 private:
  const Job& job_;
  std::list<std::tuple<std::string, Tables, TableFit>> known_;
};

/// Explains why those built-in tables cannot be used, and which flags supply the real ones.
std::string explain_lack(std::span<const std::string> tables);

/// Which steps have data in some inputs, and which tables the steps lack for those data.
struct MissingTables {
  std::vector<std::string> steps_with_data;
  std::vector<std::string> tables;
  std::string input;  ///< The first input for which a table is missing.

  void add(const MissingTables& more);
  static auto fields(auto& self) { return std::tie(self.steps_with_data, self.tables, self.input); }
};

/// It reads nothing if no step could be left out. It skips an unreadable input, which the job reports later.
MissingTables find_missing_tables(const Job& job, std::span<const std::filesystem::path> inputs);

/// Removes the steps that lack tables from the job, and returns a warning for each. Throws InputError if that leaves
/// nothing to do.
std::vector<std::string> leave_out_steps(Job& job, const MissingTables& missing);

}  // namespace fedreco
