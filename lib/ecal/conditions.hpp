#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "ecal/constant_specs.hpp"
#include "ecal/endcap_map.hpp"

namespace fedreco::ecal {

/// How long before and after its sequence a laser record may be used.
inline constexpr std::int64_t laser_grace_seconds = std::int64_t{7} * 86400;

/// One table of constants. It holds one row for the barrel and one for the endcaps until a crystal gets its own row.
class Constants {
 public:
  /// Makes the table with its built-in values.
  explicit Constants(Constant constant);
  /// Makes a table without values and times, which a reader then fills in.
  static Constants blank(Constant constant);

  [[nodiscard]] const ConstantSpec& spec() const { return *spec_; }
  [[nodiscard]] bool is_uniform() const { return values_.size() == 2 * width(); }
  [[nodiscard]] std::span<const float> of(int dense_index) const;
  [[nodiscard]] std::span<const float> of(Subdetector part) const {
    return of(part == Subdetector::barrel ? 0 : barrel_count);
  }

  void set(int dense_index, std::span<const float> row);
  void set(Subdetector part, std::span<const float> row);

  /// For a table that began blank, counts the crystals that have all their values.
  [[nodiscard]] int filled_crystals() const;
  /// Copies the values that `filled` has. Throws InputError if its times would move the other crystals' laser points.
  void patch(const Constants& filled);
  /// Whether the three laser points of every crystal are equal.
  [[nodiscard]] bool is_flat() const;
  /// Returns the first and last second of a laser sequence, or nothing if the table holds at any time.
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::int64_t>> sequence() const;

  /// Throws InputError for values that reconstruction cannot use.
  void check() const;
  [[nodiscard]] Table to_table() const;
  static Constants from_table(Constant constant, const Table& table);

  /// The laser and linear tables have three times per laser region, in the same form as the time of an event.
  std::vector<std::uint64_t> times;
  /// Holds 1 for each crystal that still has built-in values after patching. It is empty if there is no such crystal.
  std::vector<std::uint8_t> builtin_crystals;

 private:
  [[nodiscard]] std::size_t width() const { return static_cast<std::size_t>(spec_->width); }

  const ConstantSpec* spec_;
  std::vector<float> values_;
};

/// All conditions of the ECAL. They start with the built-in values.
struct Conditions {
  Conditions();

  EndcapMap map = EndcapMap::from_rules();
  std::vector<Constants> tables;

  Constants& operator[](Constant constant) { return tables.at(static_cast<std::size_t>(constant)); }
  const Constants& operator[](Constant constant) const { return tables.at(static_cast<std::size_t>(constant)); }
};

}  // namespace fedreco::ecal
