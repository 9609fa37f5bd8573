#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "daq/framing.hpp"

namespace fedreco::daq {

/// The groups into which a raw file sorts its fragments.
enum class Detector : std::uint8_t { pixel, ecal, hcal, other };

inline constexpr std::array detectors{Detector::pixel, Detector::ecal, Detector::hcal, Detector::other};

std::string_view name(Detector detector);

/// Which FED ids go to which decoder. It is a setting because test stands ignore CMS's numbering.
class FedAssignment {
 public:
  /// CMS's numbering.
  FedAssignment();

  /// Applies "hcal=928,932" or "other=1200-1210". Throws InputError.
  void assign(std::string_view rule);

  [[nodiscard]] Detector detector_of(std::uint32_t fed) const {
    return fed < fed_id_count ? detector_[fed] : Detector::other;
  }

 private:
  void assign(Detector detector, std::uint32_t first, std::uint32_t last);

  std::array<Detector, fed_id_count> detector_{};
};

}  // namespace fedreco::daq
