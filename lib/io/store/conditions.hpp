#pragma once

#include <functional>
#include <memory>

#include "core/input_error.hpp"
#include "core/table.hpp"
#include "io/store/validity.hpp"

namespace fedreco::io {

/// The payloads of CMS's database that an entry was made from.
struct DatabaseOrigin {
  std::string global_tag;
  std::string tag;  ///< If there are several payloads, commas separate their tags, and their hashes.
  std::string hash;
};

/// One table of one detector, for one range of validity.
struct ConditionsEntry {
  std::string name;
  Validity validity;
  std::string source;    ///< The file that it was read from.
  bool builtin = false;  ///< True if fedreco generated the table, and it does not come from CMS.
  std::function<Table()> load;
  std::string place;  ///< What messages call this entry.
  DatabaseOrigin origin{};
  /// A built-in entry for events for which the table's tag in CMS's database has no payload.
  bool is_gap = false;

  /// What is known of the table once it has been loaded.
  struct Summary {
    std::string content_id;
    std::vector<std::string> columns;
  };
  mutable std::shared_ptr<const Summary> known_summary{};

  /// The id is computed from the values, because the id stored in a file does not change when another program edits
  /// them. The first call of either function loads the table.
  [[nodiscard]] const std::string& content_id() const;
  [[nodiscard]] bool has_column(std::string_view column) const;

  /// Content is one of a detector's conditions types, with `table_name`, `to_table` and `from_table`.
  template <class Content>
  static ConditionsEntry of(const Content& content, std::string source, bool builtin = false) {
    return of_table(std::string(Content::table_name), content.to_table(), std::move(source), builtin);
  }

  static ConditionsEntry of_table(std::string name, Table table, std::string source, bool builtin);

  template <class Content>
  [[nodiscard]] Content as() const {
    const Table table = load();
    return naming(place, [&] { return Content::from_table(table); });
  }
};

std::string content_id_of(const Table& table);

/// Where ranges of one table overlap, the later entry is used.
class Conditions {
 public:
  std::string path;  ///< Empty unless it was read from a file.

  [[nodiscard]] const std::vector<ConditionsEntry>& entries() const { return entries_; }
  [[nodiscard]] bool has(std::string_view name) const { return indexes_.contains(name); }
  /// Null if no entry of that table covers the event.
  [[nodiscard]] const ConditionsEntry* holding_at(std::string_view name, RunLumi at, std::uint64_t time = 0) const;
  /// The entries that later ones do not hide completely, in their order.
  [[nodiscard]] std::vector<const ConditionsEntry*> visible() const;

  /// Adds the entry for those events of its own validity that lie in the range.
  void add(ConditionsEntry entry, const Validity& range = {});
  /// Replaces each earlier entry of that table, within the range, by `patched(earlier)`. A table that has only some
  /// channels is applied in this way, so that the other channels keep their values. Where no entry exists, `earlier` is
  /// null.
  void patch(std::string_view name, const Validity& range,
             const std::function<std::vector<ConditionsEntry>(const ConditionsEntry* earlier)>& patched);

 private:
  std::vector<ConditionsEntry> entries_;
  std::map<std::string, ValidityIndex, std::less<>> indexes_;
};

}  // namespace fedreco::io
