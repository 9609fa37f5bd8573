#pragma once

#include <compare>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/input_error.hpp"
#include "core/table.hpp"
#include "io/file/output_file.hpp"

namespace fedreco::io {

struct RunLumi {
  std::uint32_t run = 0;
  std::uint32_t lumi = 0;

  auto operator<=>(const RunLumi&) const = default;
};

/// Both ends are included.
struct Validity {
  static constexpr std::uint32_t unbounded = 0xFFFFFFFF;
  RunLumi first;
  RunLumi last{unbounded, unbounded};

  auto operator<=>(const Validity&) const = default;
  [[nodiscard]] bool covers(RunLumi at) const { return first <= at && at <= last; }
  [[nodiscard]] std::optional<Validity> overlap(const Validity& other) const;
  [[nodiscard]] std::string text() const;
  /// "A", "A-B" or "A-", where an end is RUN or RUN:LUMI. Throws InputError.
  static Validity parse(std::string_view text);
};

/// Calls `visit(attribute, number)` for the four numbers that a file stores.
template <class AnyValidity, class Visit>
void for_each_end(AnyValidity& validity, Visit visit) {
  visit("first_run", validity.first.run);
  visit("first_lumi", validity.first.lumi);
  visit("last_run", validity.last.run);
  visit("last_lumi", validity.last.lumi);
}

/// One table of one detector, for one range of validity.
struct ConditionsEntry {
  std::string name;
  Validity validity;
  std::string source;    ///< The file that it was read from.
  bool builtin = false;  ///< True if fedreco generated the table, and it does not come from CMS.
  std::function<Table()> load;
  std::string place;             ///< What messages call this entry.
  std::uint32_t first_time = 0;  ///< The entry is not valid for events before this time, in seconds since 1970.
  mutable std::string known_content_id{};

  /// The id is computed from the values, because the id stored in a file does not change when another program edits
  /// them. The first call loads the table.
  [[nodiscard]] const std::string& content_id() const;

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

/// Where ranges of one table overlap, the later entry is used.
struct Conditions {
  std::vector<ConditionsEntry> entries;
  std::string path;  ///< Empty unless it was read from a file.

  /// Tables are loaded when they are asked for.
  static Conditions read(const std::filesystem::path& path);
  /// Leaves out the hidden entries.
  void write(const Destination& destination, int deflate_level) const;

  /// Null if no entry of that table covers the event.
  [[nodiscard]] const ConditionsEntry* holding_at(std::string_view name, RunLumi at, std::uint32_t seconds = 0) const;
  /// Whether later entries cover all of this entry's validity. `entry` must be an element of `entries`.
  [[nodiscard]] bool is_hidden(const ConditionsEntry& entry) const;

  void add(ConditionsEntry entry, const Validity& range);
  /// Applies a table that has only some channels. Each earlier entry of that table is replaced, within the range, by
  /// `patched(earlier)`, so that the other channels keep their values. Where no entry exists, `earlier` is null.
  void patch(std::string_view name, const Validity& range,
             const std::function<std::vector<ConditionsEntry>(const ConditionsEntry* earlier)>& patched);
};

}  // namespace fedreco::io
