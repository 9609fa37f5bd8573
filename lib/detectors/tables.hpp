#pragma once

// Which tables, and which era, hold for an event.

#include "daq/era.hpp"
#include "daq/raw_event.hpp"
#include "detectors/catalogue.hpp"
#include "io/store/conditions.hpp"

namespace fedreco {

enum class Origin : std::uint8_t {
  simulate,          ///< Made by `fedreco simulate`, so the built-in tables fit them.
  other_simulation,  ///< The imported file marked them as simulated.
  recorded,
};

/// The properties of an event that decide its conditions.
struct EventKey {
  io::RunLumi at;
  std::uint64_t time = 0;  ///< As in the event's header. It is 0 if it is unknown.
  Origin origin = Origin::simulate;
  daq::Era simulated_era = daq::Era::none;  ///< The detector that `simulate` used. It does not follow from the run.
};

/// What `conditions --era` stores.
struct GivenEra {
  static constexpr std::string_view table_name = "era";
  daq::Era era = daq::Era::none;

  [[nodiscard]] Table to_table() const;
  static GivenEra from_table(const Table& table);
};

/// The conditions of some steps for one event.
struct Tables {
  std::vector<const io::ConditionsEntry*> entries;
  Origin origin = Origin::simulate;
  daq::Era era_of_run = daq::Era::none;
  int bunch_spacing_of_run = 0;
  int period_of_run = 0;

  /// It includes the tables of the earlier steps that these need. Throws InputError if a table has no entry for the
  /// event.
  static Tables at(const std::vector<Step>& steps, const io::Conditions& conditions, const EventKey& key);

  [[nodiscard]] const io::ConditionsEntry* find(std::string_view name) const;
  /// The name must be that of a table which the steps need.
  [[nodiscard]] const io::ConditionsEntry& operator[](std::string_view name) const;

  template <class Content>
  [[nodiscard]] Content get() const {
    return (*this)[Content::table_name].template as<Content>();
  }

  /// Leaves out all but the named tables and the era. What is computed from the result can be kept while they hold.
  [[nodiscard]] Tables only(const std::vector<std::string>& names) const;
  /// Whether the two differ only in the values of tables that the kernels take event by event.
  [[nodiscard]] bool may_share_block_with(const Tables& other) const;

  /// Returns the era that the user gave, or else the era of the run.
  [[nodiscard]] daq::Era era() const;

  /// Whether `simulate --era run1` made the events. Their built-in tables are then those of Run 1.
  [[nodiscard]] bool is_simulated_run1() const { return origin == Origin::simulate && era_of_run == daq::Era::run1; }
  auto operator<=>(const Tables&) const = default;
};

template <class... Contents>
std::vector<std::string> names_of() {
  return {std::string(Contents::table_name)...};
}

/// An entry, and the event of a block from which it holds.
struct EntryChange {
  std::uint32_t first_event;
  const io::ConditionsEntry* entry;
};

/// The entries of one table in a block. `key` is the block's, and gives its time to the events that have none.
std::vector<EntryChange> entries_by_event(const io::Conditions& conditions, std::string_view name, const EventKey& key,
                                          std::span<const daq::EventHeader> headers);

}  // namespace fedreco
