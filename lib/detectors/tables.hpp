#pragma once

// Which tables, and which era, hold for an event.

#include "daq/era.hpp"
#include "detectors/catalogue.hpp"
#include "io/store/conditions_file.hpp"

namespace fedreco {

enum class Origin : std::uint8_t {
  simulate,          ///< Made by `fedreco simulate`, so the built-in tables fit them.
  other_simulation,  ///< The imported file marked them as simulated.
  recorded,
};

/// The properties of an event that decide its conditions.
struct EventKey {
  io::RunLumi at;
  std::uint32_t seconds = 0;  ///< The time in seconds since 1970, or 0 if it is unknown.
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

/// The conditions of some steps for one event. Events whose Tables are equal can share a block.
struct Tables {
  std::vector<const io::ConditionsEntry*> entries;
  Origin origin = Origin::simulate;
  daq::Era era_of_run = daq::Era::none;
  int bunch_spacing_of_run = 0;
  bool is_before_2011 = false;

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

  /// Returns the era that the user gave, or else the era of the run.
  [[nodiscard]] daq::Era era() const;

  /// Whether `simulate --era run1` made the events. Their built-in tables are then those of Run 1.
  [[nodiscard]] bool is_simulated_run1() const { return origin == Origin::simulate && era_of_run == daq::Era::run1; }
  bool operator==(const Tables&) const = default;
};

}  // namespace fedreco
