#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ecal/endcap_map.hpp"

namespace fedreco::ecal {

inline constexpr int sample_count = 10;
inline constexpr int template_length = 12;
inline constexpr int gain_count = 3;  ///< x12, x6 and x1, in that order.
inline constexpr int time_bias_points = 128;
inline constexpr int laser_points = 3;
/// How long before and after its sequence a laser record may be used.
inline constexpr std::int64_t laser_grace_seconds = std::int64_t{7} * 86400;

enum class Constant : std::uint8_t {
  pedestals,  ///< Mean and rms for each gain.
  gain_ratios,
  templates,
  covariances,   ///< Of the template, by rows.
  correlations,  ///< Of the noise, by gain and lag.
  adc_to_gev,
  intercalib,
  status,
  time_calib,
  time_offset,
  time_bias,  ///< Amplitude and shift of each point; the last point fills the row.
  sample_mask,
  laser,
  linear,
  laser_reference,
  laser_alpha,
  bunch_spacing,
};

struct ConstantSpec {
  Constant constant;
  std::string_view table_name;
  std::string_view flag;  ///< Of `fedreco conditions`.
  std::string_view meaning;
  int width;  ///< Values in a row.
  bool by_crystal;
  float least;
  float most;
  bool is_whole;
  bool is_cms_default;  ///< The built-in values are what CMSSW uses on real data, not stand-ins.

  [[nodiscard]] bool has_times() const { return constant == Constant::laser || constant == Constant::linear; }
};

/// In the order of the enumeration.
std::span<const ConstantSpec> constant_specs();
inline const ConstantSpec& spec_of(Constant constant) { return constant_specs()[static_cast<std::size_t>(constant)]; }

/// One table of constants. It holds one row for the barrel and one for the endcaps until a crystal gets its own.
class Constants {
 public:
  /// With the built-in values.
  explicit Constants(Constant constant);
  /// With no value and no times, for a file to fill in.
  static Constants blank(Constant constant);

  [[nodiscard]] const ConstantSpec& spec() const { return *spec_; }
  [[nodiscard]] bool is_uniform() const { return values_.size() == 2 * width(); }
  [[nodiscard]] std::span<const float> of(int dense_index) const;
  [[nodiscard]] std::span<const float> of(Subdetector part) const {
    return of(part == Subdetector::barrel ? 0 : barrel_count);
  }

  void set(int dense_index, std::span<const float> row);
  void set(Subdetector part, std::span<const float> row);

  /// Of one that began blank: the crystals that have all their values.
  [[nodiscard]] int filled_crystals() const;
  /// Takes over what is filled in there. Throws InputError if that would shift the other crystals' laser points.
  void patch(const Constants& filled);
  /// The first and last second of a laser sequence. Nothing if the table holds at any time.
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::int64_t>> sequence() const;

  /// Throws InputError for values that reconstruction cannot use.
  void check() const;
  [[nodiscard]] Table to_table() const;
  static Constants from_table(Constant constant, const Table& table);

  /// Of the laser and linear tables: three for each region, in the form of an event's time.
  std::vector<std::uint64_t> times;
  /// 1 for each crystal that patches have left with built-in values. Empty if there is none.
  std::vector<std::uint8_t> builtin_crystals;

 private:
  [[nodiscard]] std::size_t width() const { return static_cast<std::size_t>(spec_->width); }

  const ConstantSpec* spec_;
  std::vector<float> values_;
};

/// Built-in, until replaced.
struct Conditions {
  Conditions();

  EndcapMap map = EndcapMap::from_rules();
  std::vector<Constants> tables;

  Constants& operator[](Constant constant) { return tables.at(static_cast<std::size_t>(constant)); }
  const Constants& operator[](Constant constant) const { return tables.at(static_cast<std::size_t>(constant)); }
};

}  // namespace fedreco::ecal
