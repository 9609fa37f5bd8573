#pragma once

#include <cstdint>

namespace fedreco::pixel {

struct CalibratedDigi {
  static constexpr std::uint16_t invalid_module = 65534;  ///< CMSSW's mark for a slot without a digi.
  std::uint16_t module = invalid_module;
  std::uint16_t row = 0;
  std::uint16_t col = 0;
  std::uint16_t electrons = 0;
  std::uint8_t adc = 0;
};

}  // namespace fedreco::pixel
