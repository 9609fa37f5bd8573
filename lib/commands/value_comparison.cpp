#include "commands/value_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace fedreco::io {

std::int64_t Value::integer() const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const std::size_t unused = type.kind == ValueType::Kind::signed_integer ? 64 - 8 * bytes.size() : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

double Value::real() const {
  if (is_float()) return bytes.size() == 4 ? load<float>(bytes, 0) : load<double>(bytes, 0);
  if (type.kind == ValueType::Kind::signed_integer) return static_cast<double>(integer());
  return static_cast<double>(static_cast<std::uint64_t>(integer()));
}

std::string Value::text() const {
  if (is_float()) return fmt::format("{:.9g}", real());
  if (type.kind == ValueType::Kind::signed_integer) return std::to_string(integer());
  return std::to_string(static_cast<std::uint64_t>(integer()));
}

bool Value::is_same_as(const Value& other, double tolerance) const {
  if (std::ranges::equal(bytes, other.bytes)) return true;
  if (!is_float() || tolerance == 0) return false;
  const double x = real();
  const double y = other.real();
  return std::isfinite(x - y) && std::abs(x - y) <= tolerance * std::max({1.0, std::abs(x), std::abs(y)});
}

void ColumnDifference::add_size(double a, double b) {
  const double size = std::isnan(a - b) ? HUGE_VAL : std::abs(a - b);
  largest = std::max(largest, size);
  if (size > 0) largest_share = std::max(largest_share, size / std::max(std::abs(a), std::abs(b)));
}

std::string ColumnDifference::text(std::size_t compared, const std::string& unit) const {
  return fmt::format("{} of {} values differ, by up to {:.4g}{}{} and {:.3g}%, first in {}", values, compared, largest,
                     unit.empty() ? "" : " ", unit, 100 * largest_share, first);
}

}  // namespace fedreco::io
