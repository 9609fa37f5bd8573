#pragma once

#include <span>

#include "hcal/electronics_map.hpp"
#include "hcal/hb_minus.hpp"

namespace fedreco::hcal {

inline constexpr int capid_count = 4;

enum class Constant : std::uint8_t {
  pedestals,  ///< By capid, then 1 if they are in ADC counts and 0 if in fC. The next three are alike.
  widths,
  effective_pedestals,
  effective_widths,
  gains,  ///< By capid, in GeV/fC.
  response_corrections,
  qie,  ///< 16 offsets and 16 slopes, each by capid and range.
  qie_types,
  quality,
  sipm,  ///< Type, fC for a photoelectron, dark current, a spare, and noise correlation.
};

struct ConstantSpec {
  Constant constant;
  std::string_view table_name;
  std::string_view flag;  ///< Of `fedreco conditions`.
  std::string_view meaning;
  std::size_t width;
  double least;
  double most;

  [[nodiscard]] bool has_unit() const { return constant <= Constant::effective_widths; }
  [[nodiscard]] bool is_of_sipms() const {
    return constant == Constant::effective_pedestals || constant == Constant::effective_widths ||
           constant == Constant::sipm;
  }
};

/// In the order of the enumeration.
std::span<const ConstantSpec> constant_specs();

/// Values for some cells. The others have CMSSW's defaults for their kind of chip. Of two rows for a cell the later
/// holds.
struct Constants {
  explicit Constants(Constant which) : constant(which) {}

  Constant constant;
  std::vector<std::uint32_t> detids;
  std::vector<double> values;

  [[nodiscard]] const ConstantSpec& spec() const { return constant_specs()[static_cast<std::size_t>(constant)]; }
  void add(std::uint32_t detid, std::span<const double> row);
  /// Puts its rows in the place of those for the same cells.
  void patch(const Constants& given);
  /// The cells of that map whose hits would take this constant from the defaults.
  [[nodiscard]] std::size_t cells_without_row(const ElectronicsMap& map) const;

  [[nodiscard]] Table to_table() const;
  static Constants from_table(Constant constant, const Table& table);
};

/// The SiPMs' pulse shape, by CMSSW's number.
struct SipmShape {
  static constexpr std::string_view table_name = "hcal/sipm_shape";
  static constexpr int measured = 207;
  static constexpr int simulated = 208;
  int number = simulated;

  [[nodiscard]] Table to_table() const;
  static SipmShape from_table(const Table& table);
  bool operator==(const SipmShape&) const = default;
};

/// Built-in, until replaced.
struct Conditions {
  Conditions();

  ElectronicsMap map = ElectronicsMap::from_rules();
  SipmShape shape;
  HbMinus hb_minus = HbMinus::none;
  std::vector<Constants> tables;

  Constants& operator[](Constant constant) { return tables.at(static_cast<std::size_t>(constant)); }
};

}  // namespace fedreco::hcal
