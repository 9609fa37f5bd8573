#include "core/simd/power.hpp"

#include <numbers>

namespace fedreco::lanes {

PowerTable PowerTable::of(double power) {
  PowerTable table{};
  // The biased exponents from 104 to 143 are those of 2^-23 to 2^16. Each group of eight starts at a multiple of 8.
  for (int group = 104; group < 144; group += 8)
    table.by_high_bits.at(group / 8 % 8) = static_cast<float>(std::exp2(power * (group - 127)));
  for (int step = 0; step < 8; ++step) table.by_low_bits.at(step) = static_cast<float>(std::exp2(power * step));

  // Interpolates at the Chebyshev nodes between 1 and 2, by Newton's divided differences.
  std::array<double, terms> nodes{};
  std::array<double, terms> coefficients{};
  for (int i = 0; i < terms; ++i) {
    nodes.at(i) = 1.5 + std::cos(std::numbers::pi * (i + 0.5) / terms) / 2;
    coefficients.at(i) = std::pow(nodes.at(i), power);
  }
  for (int order = 1; order < terms; ++order) {
    for (int i = terms - 1; i >= order; --i)
      coefficients.at(i) = (coefficients.at(i) - coefficients.at(i - 1)) / (nodes.at(i) - nodes.at(i - order));
  }
  // Multiplies out Newton's form.
  for (int k = terms - 2; k >= 0; --k) {
    for (int i = k; i < terms - 1; ++i) coefficients.at(i) -= nodes.at(k) * coefficients.at(i + 1);
  }
  for (int i = 0; i < terms; ++i) table.of_mantissa.at(i) = static_cast<float>(coefficients.at(i));
  return table;
}

}  // namespace fedreco::lanes
