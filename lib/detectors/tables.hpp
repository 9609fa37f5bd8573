#pragma once

// Which tables, and which era, hold for an event.

#include "daq/era.hpp"
#include "detectors/catalogue.hpp"
#include "io/store/conditions_file.hpp"

namespace fedreco {

enum class Origin : std::uint8_t {
  simulate,          ///< The built-in detector's events, which its tables fit.
  other_simulation,  ///< Marked as simulated by their container.
  recorded,
};

/// All of an event that decides its conditions.
struct EventKey {
  io::RunLumi at;
  std::uint32_t seconds = 0;  ///< Since 1970. 0 if unknown.
  Origin origin = Origin::simulate;
};

/// What `conditions --era` stores.
struct GivenEra {
  static constexpr std::string_view table_name = "era";
  daq::Era era = daq::Era::none;

  [[nodiscard]] Table to_table() const;
  static GivenEra from_table(const Table& table);
};

/// The conditions of some steps for one event. Events with equal ones can share a block.
struct Tables {
  std::vector<const io::ConditionsEntry*> entries;
  Origin origin = Origin::simulate;
  daq::Era era_of_run = daq::Era::none;
  int bunch_spacing_of_run = 0;

  /// Throws InputError if one is missing.
  static Tables at(const std::vector<Step>& steps, const io::Conditions& conditions, const EventKey& key);

  [[nodiscard]] const io::ConditionsEntry* find(std::string_view name) const;
  /// It must be a table of the steps.
  [[nodiscard]] const io::ConditionsEntry& operator[](std::string_view name) const;

  template <class Content>
  [[nodiscard]] Content get() const {
    return (*this)[Content::table_name].template as<Content>();
  }

  /// The one that the user gave, or else the run's.
  [[nodiscard]] daq::Era era() const;

  bool operator==(const Tables&) const = default;
};

}  // namespace fedreco
