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

  bool operator==(const CabledRoc&) const = default;
};

struct Cabling {
  static constexpr std::string_view table_name = "pixel/cabling";
  std::vector<CabledRoc> rocs;

  /// Also checks the two things that unpacking relies on: a module sits on one FED, and a link in use has a ROC 1.
  void validate() const;
  /// In rising order.
  [[nodiscard]] std::vector<std::uint16_t> feds() const;
  /// With the rows by FED, link and ROC, so that the same map is the same table whatever its source.
  [[nodiscard]] Table to_table() const;
  static Cabling from_table(const Table& table);
};

enum class GainForm : std::uint8_t { run2 = 2, run3 = 3 };

/// The form that the user stated for the gains. Its built-in entry leaves that to the era.
struct StatedGainForm {
  static constexpr std::string_view table_name = "pixel/gain_form";
  GainForm form = GainForm::run2;

  [[nodiscard]] Table to_table() const;
  static StatedGainForm from_table(const Table& table);
  bool operator==(const StatedGainForm&) const = default;
};

struct Gains {
  static constexpr std::string_view table_name = "pixel/gains";
  std::vector<std::uint8_t> gain_codes;  ///< By gain_cell.
  std::vector<std::uint8_t> pedestal_codes;
  GainScale scale;

  void set_form(GainForm form);
  [[nodiscard]] GainForm form() const { return scale.factor == 1 ? GainForm::run3 : GainForm::run2; }
  /// Whether the typical cell, in that form, has a gain and a pedestal that a sensor can have.
  void check_plausible(GainForm in_form) const;
  void validate() const;
  [[nodiscard]] Table to_table() const;
  static Gains from_table(const Table& table);
};

/// The least charge of a cluster, in electrons.
struct Thresholds {
  static constexpr std::string_view table_name = "pixel/thresholds";
  std::uint32_t layer1 = 2000;
  std::uint32_t other = 4000;

  /// For a cluster with that pixel. Int is std::int32_t or SIMD lanes of it; the result is to be read as unsigned.
  template <class Int>
  [[nodiscard]] constexpr Int of_key(Int key) const {
    return in_layer1(key) ? Int{} + static_cast<std::int32_t>(layer1) : Int{} + static_cast<std::int32_t>(other);
  }

  [[nodiscard]] Table to_table() const;
  static Thresholds from_table(const Table& table);
  bool operator==(const Thresholds&) const = default;
};

/// What makes a cluster of digis.
struct Clustering {
  Thresholds thresholds;
  bool morphing = false;
};

/// The keys of the job file's [pixel] table.
struct Config {
  std::uint16_t min_electrons = 100;
  std::optional<bool> morphing{};  ///< In place of the era's choice.

  template <class Self, class Visit>
  static void for_each_key(Self& config, Visit visit) {
    visit("pixel.min_electrons", within(config.min_electrons, 0, 0xFFFF));
    visit("pixel.morphing", or_word(config.morphing, "era"));
  }
};

}  // namespace fedreco::pixel
