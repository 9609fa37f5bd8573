#pragma once

// Refuses tables that are well formed and cannot be meant.

#include <set>

#include "core/input_error.hpp"
#include "io/text/text_rows.hpp"

namespace fedreco::io {

/// As checked_number, and a refusal adds its likely cause.
double plausible_number(std::string_view text, std::string_view what, Limits limits, const Fail& fail);

/// Dead and odd channels make the range of one value wide. Most channels of a large table lie in a narrow one.
class UsualValues {
 public:
  UsualValues(Limits usual, std::size_t large_from) : usual_(usual), large_from_(large_from) {}

  void add(double value, const Fail& fail, std::size_t channels = 1);
  /// Throws InputError, with the first line that shows the fault.
  void check() const;

 private:
  Limits usual_;
  std::size_t large_from_;
  std::size_t count_ = 0;
  std::size_t unusual_ = 0;
  std::size_t zeros_ = 0;
  std::set<double> codes_;
  bool are_all_codes_ = true;
  std::optional<InputError> first_unusual_;
  std::optional<InputError> first_code_;
};

}  // namespace fedreco::io
