#include "io/text/plausibility.hpp"

#include <fmt/format.h>

#include <cmath>

namespace fedreco::io {
namespace {

std::string_view likely_cause(std::optional<double> value, Limits limits) {
  constexpr double least_id = 1e7;
  if (!value) return "";
  if (*value < 0 && limits.least >= 0) return "; a sign is likely wrong, or a column lost";
  if (*value >= least_id) return "; it is likely an id, with a column lost before it";
  return "; the file likely holds another table, or has its columns in another order or unit";
}

std::optional<InputError> error_of(const Fail& fail, const std::string& cause) {
  try {
    fail(cause);
  } catch (const InputError& error) {
    return error;
  }
  return std::nullopt;
}

}  // namespace

double plausible_number(std::string_view text, std::string_view what, Limits limits, const Fail& fail) {
  return checked_number(text, what, limits,
                        [&](std::string cause) { fail(cause.append(likely_cause(parse_real(text), limits))); });
}

void UsualValues::add(double value, const Fail& fail, std::size_t channels) {
  count_ += channels;
  zeros_ += value == 0 ? channels : 0;
  are_all_codes_ = are_all_codes_ && value >= 0 && value == std::floor(value);
  if (are_all_codes_ && value != 0 && codes_.insert(value).second && !first_code_)
    first_code_ = error_of(fail, "its values are whole numbers, most of them 0; the file likely holds status codes");
  if (value >= usual_.least && value <= usual_.most) return;
  unusual_ += channels;
  if (first_unusual_) return;
  first_unusual_ = error_of(fail, fmt::format("{:g} is outside {:g} to {:g}, as most channels of this file are; it "
                                              "likely holds another table, or has its columns in another order or unit",
                                              value, usual_.least, usual_.most));
}

void UsualValues::check() const {
  if (count_ < large_from_ || usual_.is_whole) return;
  if (first_code_ && are_all_codes_ && codes_.size() > 2 && 2 * zeros_ > count_) throw InputError(*first_code_);
  if (first_unusual_ && 2 * unusual_ > count_) throw InputError(*first_unusual_);
}

}  // namespace fedreco::io
