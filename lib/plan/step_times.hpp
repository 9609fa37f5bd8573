#pragma once

#include <tuple>

#include "core/runtime/timers.hpp"
#include "io/hdf5/hdf5.hpp"

namespace fedreco {

/// The root attribute `timing`: what the events that one command computed have cost, by step.
struct StepTimes {
  std::size_t events = 0;
  Timers seconds;

  /// None if the file has none.
  static StepTimes of_attributes(const io::h5::Attributes& root);
  [[nodiscard]] io::h5::Attributes with(io::h5::Attributes root) const;
  void add(const StepTimes& more);
  static auto fields(auto& self) { return std::tie(self.events, self.seconds); }
};

}  // namespace fedreco
