#pragma once

// Refuses tables that are well formed but hold implausible values, as when two columns are swapped.

#include <set>

#include "core/input_error.hpp"
#include "io/text/text_rows.hpp"

namespace fedreco::io {

/// Works like checked_number, but a refusal also gives the likely cause.
double plausible_number(std::string_view text, std::string_view what, Limits limits, const Fail& fail);

/// Checks that most channels of a large table are in a narrow range. The range for a single value has to be wide,
/// because of dead and unusual channels.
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
