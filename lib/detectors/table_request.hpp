#pragma once

#include "detectors/catalogue.hpp"
#include "io/store/conditions_file.hpp"

namespace fedreco {

/// What a table's reader gets from `fedreco conditions`.
struct TableRequest {
  io::Conditions& conditions;
  io::Validity range;                              ///< The runs and lumi sections for which the new tables hold.
  std::map<std::string, TableSpec::Values> flags;  ///< The values of the flags that were given.
  std::function<void(const std::string&)> warn;

  [[nodiscard]] std::optional<std::string> value_of(const std::string& flag) const {
    return flags.contains(flag) ? std::optional(flags.at(flag).front()) : std::nullopt;
  }

  template <class Content>
  void add(const Content& content, const std::string& source) const {
    conditions.add(io::ConditionsEntry::of(content, source), range);
  }
};

/// Describes a table that has a type of its own, with `table_name`, `to_table` and `from_table`. `read` turns the value
/// of the flag into the table, which then replaces the earlier one. By default the built-in table is `Content{}`.
template <class Content>
TableSpec whole_table(
    TableSpec::Kind kind, const TableFlag& flag, Content (*read)(const std::string& value, const TableRequest&),
    Content (*builtin)() = [] { return Content{}; }) {
  return {.name = std::string(Content::table_name),
          .kind = kind,
          .flag = flag,
          .read = [read](const TableSpec::Values& values,
                         const TableRequest& request) { request.add(read(values.front(), request), values.front()); },
          .make_builtin = [builtin] { return builtin().to_table(); }};
}

}  // namespace fedreco
