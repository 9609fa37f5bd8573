#pragma once

// The pixel conditions on the host. Each `validate` and `from_table` throws InputError.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/keys.hpp"
#include "core/table.hpp"
#include "pixel/calibration.hpp"

namespace fedreco::pixel {

struct CabledRoc {
  std::uint16_t fed = 0;
  std::uint8_t link = 0;  ///< From 1.
  std::uint8_t roc = 0;   ///< On the link, from 1.
  std::uint32_t detid = 0;
  std::uint8_t roc_in_module = 0;
  std::uint16_t module = 0;
  bool bad = false;

  /// See roc_entry.
  [[nodiscard]] std::int32_t entry(const Layout& layout) const;
  bool operator==(const CabledRoc&) const = default;
};

struct Cabling {
  static constexpr std::string_view table_name = "pixel/cabling";
  std::vector<CabledRoc> rocs;
  std::int32_t date = 0;  ///< The day of this version, as in 20120229, or 0 if its file had no date.

  /// The detector follows from the detector ids.
  [[nodiscard]] const Layout& layout() const;
  /// The same for a stored table, without reading the rest of it.
  static const Layout& layout_of(const Table& table);

  /// Checks the values, and that each link in use has a ROC 1.
  void validate() const;
  /// The ids of the cabled FEDs, sorted.
  [[nodiscard]] std::vector<std::uint16_t> feds() const;
  /// By FED id, the lowest id of its group. FEDs that share a module are one group, with all FEDs between them. From
  /// 2012 on, Phase 0 had four such modules. Any other FED is a group of its own.
  [[nodiscard]] std::vector<std::uint16_t> fed_groups() const;
  /// The rows are sorted by FED, link and ROC, so that one map gives the same table from any source.
  [[nodiscard]] Table to_table() const;
  static Cabling from_table(const Table& table);
};

/// ROCs that are flagged as bad besides those of the cabling. They change far more often than the cabling does.
struct BadRocs {
  static constexpr std::string_view table_name = "pixel/bad_rocs";
  std::vector<std::uint32_t> detids;
  std::vector<std::uint16_t> rocs;  ///< A bit for each roc_in_module.

  void flag_in(Cabling& cabling) const;
  [[nodiscard]] Table to_table() const;
  static BadRocs from_table(const Table& table);
};

enum class GainForm : std::uint8_t { run2 = 2, run3 = 3 };

/// The form that the user stated for the gains. If this table is the built-in one, the era decides the form.
struct StatedGainForm {
  static constexpr std::string_view table_name = "pixel/gain_form";
  GainForm form = GainForm::run2;

  [[nodiscard]] Table to_table() const;
  static StatedGainForm from_table(const Table& table);
  bool operator==(const StatedGainForm&) const = default;
};

struct Gains {
  static constexpr std::string_view table_name = "pixel/gains";
  /// The gains of offline reconstruction have a table of their own. Unless it is built in, it replaces the other.
  static constexpr std::string_view offline_table_name = "pixel/offline_gains";
  std::vector<std::uint8_t> gain_codes;  ///< By gain_cell.
  std::vector<std::uint8_t> pedestal_codes;
  GainScale scale;
  std::vector<std::uint16_t> builtin_modules{};  ///< The modules whose values are stand-ins.
  /// The modules in which each pixel has its own pedestal, unless its whole cell is dead or noisy.
  std::vector<std::uint16_t> modules_by_pixel{};
  std::vector<std::uint8_t> pixel_pedestal_codes{};  ///< For those modules in turn, by pixel_in_module.

  /// The detector follows from the number of cells.
  [[nodiscard]] const Layout& layout() const;
  /// Sets the factors and offsets. Those of Phase 0 are the same in either form.
  void set_form(GainForm form);
  [[nodiscard]] GainForm form() const { return scale.factor == 1 ? GainForm::run3 : GainForm::run2; }
  /// Of the gain and of the pedestal, among the cells that are alive. Throws InputError if there is none.
  [[nodiscard]] std::pair<std::uint8_t, std::uint8_t> median_codes() const;
  /// Throws InputError unless the median gain and pedestal, read in that form, are possible for a real sensor.
  void check_plausible(GainForm in_form) const;
  void validate() const;
  [[nodiscard]] Table to_table() const;
  static Gains from_table(const Table& table);
};

/// The minimum charge of a cluster, in electrons.
struct Thresholds {
  static constexpr std::string_view table_name = "pixel/thresholds";
  std::uint32_t layer1 = 2000;
  std::uint32_t other = 4000;

  [[nodiscard]] Table to_table() const;
  static Thresholds from_table(const Table& table);
  bool operator==(const Thresholds&) const = default;
};

/// The settings of the clusterizer.
struct Clustering {
  Thresholds thresholds;
  bool morphing = false;
  Phase phase = Phase::one;
};

/// The cuts on the charge, as kernels apply them. In the templates, Int is std::int32_t or a SIMD vector of them.
class ChargeCuts {
 public:
  explicit ChargeCuts(const Clustering& clustering);

  /// A weak digi touches no other digi. So it is a cluster of its own, which fails the cut on clusters.
  [[nodiscard]] constexpr bool may_be_weak() const { return pixel_ > 0; }
  template <class Int>
  [[nodiscard]] constexpr auto is_weak(Int signal) const {
    return electrons_of(signal) < pixel_;
  }

  /// The threshold for a cluster that has this pixel. Read the result as unsigned.
  template <class Int>
  [[nodiscard]] constexpr Int of_key(Int key) const {
    return key < layer1_end_ ? Int{} + layer1_ : Int{} + other_;
  }

 private:
  std::int32_t pixel_;
  std::int32_t layer1_end_;
  std::int32_t layer1_;
  std::int32_t other_;
};

/// The keys of the job file's [pixel] table.
struct Config {
  std::uint16_t min_electrons = 100;
  std::optional<bool> morphing{};  ///< If set, it overrides the era's choice.

  template <class Self, class Visit>
  static void for_each_key(Self& config, Visit visit) {
    visit("pixel.min_electrons", within(config.min_electrons, 0, 0xFFFF));
    visit("pixel.morphing", or_word(config.morphing, "era"));
  }
};

}  // namespace fedreco::pixel
