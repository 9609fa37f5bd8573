#pragma once

// The QIE chips' codes: two bits of range above a mantissa.

#include <array>
#include <cstdint>

namespace fedreco::hcal {

/// As in the table of QIE types.
enum class Chip : std::uint8_t { qie8, qie10, qie11 };

inline constexpr int qie_ranges = 4;

constexpr int mantissa_bits(Chip chip) { return chip == Chip::qie8 ? 5 : 6; }
constexpr int code_count(Chip chip) { return qie_ranges << mantissa_bits(chip); }

/// In nominal units, before a channel's offset and slope.
struct alignas(8) QieBin {
  float centre;
  float step;  ///< What one count is worth here.
};

using QieBins = std::array<QieBin, 256>;

const QieBins& qie_bins(Chip chip);

}  // namespace fedreco::hcal
