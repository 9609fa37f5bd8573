#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>

#include "daq/era.hpp"
#include "daq/raw_event.hpp"

namespace fedreco::daq {

/// The groups into which a raw file sorts its fragments.
enum class Detector : std::uint8_t { pixel, ecal, hcal, other };

inline constexpr std::array detectors{Detector::pixel, Detector::ecal, Detector::hcal, Detector::other};

std::string_view name(Detector detector);

using FedIds = std::set<std::uint32_t>;

constexpr bool is_phase0_pixel_fed(std::uint32_t fed) { return fed < 40; }
constexpr bool is_phase1_pixel_fed(std::uint32_t fed) { return fed >= 1200 && fed < 1350; }
inline constexpr std::uint32_t first_vme_hcal_fed = 700;
constexpr bool is_vme_hcal_fed(std::uint32_t fed) { return fed >= first_vme_hcal_fed && fed < 732; }
constexpr bool is_utca_hcal_fed(std::uint32_t fed) { return fed >= 1100 && fed < 1200; }
/// In both ranges of the HCAL's ids, the first 24 read HB, HE and HF.
constexpr bool is_hb_he_hf_fed(std::uint32_t fed) {
  return (is_vme_hcal_fed(fed) || is_utca_hcal_fed(fed)) && fed % 100 < 24;
}

/// The era of an event from `simulate` that has these FEDs. Unlike an attribute of a file, FED ids survive an export.
Era simulated_era(const FedIds& feds);

/// Which FED ids go to which decoder. It is a setting because test stands ignore CMS's numbering.
class FedAssignment {
 public:
  /// CMS's numbering.
  FedAssignment();

  /// Applies "hcal=928,932" or "other=1200-1210". Throws InputError.
  void assign(std::string_view rule);

  /// Returns nothing for the ids of the Phase-0 pixels, unless a rule names them: there the fragment decides.
  [[nodiscard]] std::optional<Detector> detector_of_id(std::uint32_t fed) const {
    return fed < fed_id_count ? detector_[fed] : Detector::other;
  }
  [[nodiscard]] Detector detector_of(const RawFragment& fragment) const;

 private:
  std::array<std::optional<Detector>, fed_id_count> detector_{};
};

}  // namespace fedreco::daq
