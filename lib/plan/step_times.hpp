#pragma once

#include <tuple>

#include "core/runtime/timers.hpp"
#include "io/hdf5/hdf5.hpp"

namespace fedreco {

/// The root attribute `timing`: the number of events that one command computed, and its time in each step.
struct StepTimes {
  std::size_t events = 0;
  Timers seconds;

  /// Returns no times if the attribute is missing or damaged.
  static StepTimes of_attributes(const io::h5::Attributes& root);
  [[nodiscard]] io::h5::Attributes with(io::h5::Attributes root) const;
  void add(const StepTimes& more);
  static auto fields(auto& self) { return std::tie(self.events, self.seconds); }
};

}  // namespace fedreco
