#pragma once

#include <span>
#include <vector>

#include "daq/raw_event.hpp"
#include "pixel/conditions.hpp"

namespace fedreco::pixel {

struct HitPixel {
  std::int32_t key;
  std::uint8_t adc;
};

/// Writes pixels as FEDs send them: link after link, ROC after ROC, double column after double column.
class Packer {
 public:
  /// The cabling must be valid.
  explicit Packer(const Cabling& cabling);

  /// Makes a fragment for every cabled FED, sorted by id. Throws std::invalid_argument if a pixel's ROC is not cabled.
  [[nodiscard]] std::vector<daq::RawFragment> pack(const daq::EventHeader& event,
                                                   std::span<const HitPixel> pixels) const;

 private:
  struct Route {
    std::int32_t entry = 0;
    std::uint16_t fed_index = 0;
    std::uint8_t link = 0;  ///< 0 if not cabled.
    std::uint8_t roc = 0;
  };

  Phase phase_;
  std::vector<std::uint16_t> feds_;
  std::vector<Route> routes_;  ///< By the ROC's place in the detector.
};

}  // namespace fedreco::pixel
