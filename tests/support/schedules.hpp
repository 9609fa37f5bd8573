#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/backend.hpp"

namespace fedreco {

inline std::string name_of(const Tuning& tuning) {
  if (tuning.schedule == Schedule::lanes) return "lanes";
  return "teams_of_" + std::to_string(tuning.team_size.value_or(0)) + (tuning.scratch_bytes ? "_small_scratch" : "");
}

inline std::ostream& operator<<(std::ostream& stream, const Tuning& tuning) { return stream << name_of(tuning); }

/// Both schedules, every team size, and scratch so small that all but the least segments go to global memory.
/// Buffers are poisoned.
inline std::vector<Tuning> every_schedule() {
  std::vector<Tuning> tunings;
  if (!Backend::is_gpu()) tunings.push_back({Schedule::lanes, {}, {}, true});
  for (const int size : Backend::is_gpu() ? std::vector{32, 128, 256} : std::vector{1, 2, 3, 8}) {
    tunings.push_back({Schedule::teams, size, {}, true});
    tunings.push_back({Schedule::teams, size, 64, true});
  }
  return tunings;
}

using ScheduleTest = testing::TestWithParam<Tuning>;

}  // namespace fedreco

#define FEDRECO_ON_EVERY_SCHEDULE(Suite)                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(fedreco::every_schedule()), \
                           [](const auto& test) { return fedreco::name_of(test.param); })
