#pragma once

#include <map>
#include <span>

#include "hcal/constant_specs.hpp"
#include "hcal/electronics_map.hpp"
#include "hcal/hb_minus.hpp"

namespace fedreco::hcal {

/// One table of constants. A cell without a row gets CMSSW's defaults for its type of chip. If a cell has two rows, the
/// later row holds.
struct Constants {
  explicit Constants(Constant which) : constant(which) {}

  Constant constant;
  std::vector<std::uint32_t> detids;
  std::vector<double> values;

  [[nodiscard]] const ConstantSpec& spec() const { return spec_of(constant); }
  void add(std::uint32_t detid, std::span<const double> row);
  /// Adds the rows of `given`, and removes the earlier rows for the same cells.
  void patch(const Constants& given);
  /// Counts the cells of the map whose hits would use the default value of this constant. HO counts if `with_outer` is
  /// set.
  [[nodiscard]] std::size_t cells_without_row(const ElectronicsMap& map, bool with_outer = true) const;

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

/// CMSSW's number of a pulse shape, and the phase in ns that the containment correction assumes.
struct PulseChoice {
  int shape;
  float phase;

  auto operator<=>(const PulseChoice&) const = default;
};

/// The pulse of each cell. A cell without a row gets the shape of its chip, and the phase of the job or the era.
struct RecoParams {
  static constexpr std::string_view table_name = "hcal/reco_params";
  std::map<std::uint32_t, PulseChoice> by_detid;

  [[nodiscard]] Table to_table() const;
  static RecoParams from_table(const Table& table);
};

/// The response of each type of SiPM. A type without a row gets CMSSW's defaults for its size.
struct SipmCharacteristics {
  static constexpr std::string_view table_name = "hcal/sipm_characteristics";
  struct Response {
    std::array<float, 3> nonlinearity;
    float crosstalk;
  };
  std::map<std::int32_t, Response> by_type;

  [[nodiscard]] Table to_table() const;
  static SipmCharacteristics from_table(const Table& table);
};

/// All conditions of the HCAL. They start with the built-in values.
struct Conditions {
  Conditions();

  ElectronicsMap map = ElectronicsMap::from_rules();
  SipmShape shape;
  bool is_shape_given = false;  ///< If so, it holds for every SiPM, whatever `reco_params` has.
  RecoParams reco_params;
  SipmCharacteristics characteristics;
  HbMinus hb_minus = HbMinus::none;
  bool sums_vme_channels = true;  ///< If not, HB and HE get MAHI, whichever crate reads them.
  bool has_outer_sipms = true;    ///< HO had photodiodes in Run 1. This changes only its default constants.
  std::vector<Constants> tables;

  Constants& operator[](Constant constant) { return tables.at(static_cast<std::size_t>(constant)); }
};

}  // namespace fedreco::hcal
