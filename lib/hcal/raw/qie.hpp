#pragma once

// The ADC codes of the QIE chips. A code has a mantissa in its low bits, and two bits for the range above them.

#include <array>
#include <cstdint>

namespace fedreco::hcal {

/// The values are those of the table of QIE types.
enum class Chip : std::uint8_t { qie8, qie10, qie11 };

inline constexpr int qie_ranges = 4;

constexpr int mantissa_bits(Chip chip) { return chip == Chip::qie8 ? 5 : 6; }
constexpr int code_count(Chip chip) { return qie_ranges << mantissa_bits(chip); }

/// 0 for a QIE8 with its photodiode, and 1 for the later chips, which share their QieBins.
constexpr int chip_generation(Chip chip) { return chip == Chip::qie8 ? 0 : 1; }

/// The charge of an ADC code in nominal units, before the channel's offset and slope are applied.
struct alignas(8) QieBin {
  float centre;
  float step;  ///< The charge per ADC count at this code.
};

using QieBins = std::array<QieBin, 256>;

const QieBins& qie_bins(Chip chip);

}  // namespace fedreco::hcal
