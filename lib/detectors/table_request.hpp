#pragma once

#include "detectors/catalogue.hpp"
#include "io/store/conditions.hpp"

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

/// Describes a table that has no flag of its own, because only CMS's database gives it.
inline TableSpec database_table(std::string_view name, TableSpec::Kind kind, Table builtin,
                                std::vector<DatabaseRoute> routes) {
  return {.name = std::string(name),
          .kind = kind,
          .flag = {std::string(database_flag), ""},
          .read = nullptr,
          .make_builtin = [builtin = std::move(builtin)] { return builtin; },
          .routes = std::move(routes)};
}

/// Adds the ways to make a table from CMS's database.
inline TableSpec with_routes(TableSpec table, std::vector<DatabaseRoute> routes) {
  table.routes = std::move(routes);
  return table;
}

}  // namespace fedreco
