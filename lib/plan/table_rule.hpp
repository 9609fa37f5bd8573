#pragma once

// The one rule for built-in tables on events that `simulate` did not make: see TableSpec::Kind. A step that lacks a
// table for fragments that are present is refused if the user named it, and otherwise left out.

#include <list>

#include "plan/plan.hpp"

namespace fedreco {

/// How one step's tables fit some events.
struct TableFit {
  std::vector<std::string> lacking;    ///< The tables that keep the step from running.
  std::vector<std::string> stand_ins;  ///< Those that --allow-builtin lets pass.
  std::vector<std::string> unmapped;   ///< Invented maps that the kept collections do without.
  std::vector<std::pair<std::string, TimeSpan>> timed;
};

/// Remembers its answers, since finding one reads tables.
class TableRule {
 public:
  explicit TableRule(const Job& job) : job_(job) {}

  /// `tables` are those of that step alone. Throws InputError if they cannot be meant for these events.
  const TableFit& fit(const Step& step, const Tables& tables);

 private:
  const Job& job_;
  std::list<std::tuple<std::string, Tables, TableFit>> known_;
};

/// Why those built-in tables cannot be used, and which flags supply the real ones.
std::string explain_lack(std::span<const std::string> tables);

/// What some inputs hold, and what the steps lack for it.
struct MissingTables {
  std::vector<std::string> steps_with_data;
  std::vector<std::string> tables;
  std::string input;  ///< The first that lacks one.

  void add(const MissingTables& more);
  static auto fields(auto& self) { return std::tie(self.steps_with_data, self.tables, self.input); }
};

/// Reads nothing if no step could be left out. An input that cannot be read is passed over: the job reports it.
MissingTables find_missing_tables(const Job& job, std::span<const std::filesystem::path> inputs);

/// Takes the steps that are to be left out from the task, and returns a notice for each. Throws InputError if that
/// leaves nothing to do.
std::vector<std::string> leave_out_steps(Job& job, const MissingTables& missing);

}  // namespace fedreco
