#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/runtime/backend.hpp"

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

/// For kernels that ask for no scratch memory.
inline std::vector<Tuning> every_team_size() {
  std::vector<Tuning> tunings = every_schedule();
  std::erase_if(tunings, [](const Tuning& tuning) { return tuning.scratch_bytes.has_value(); });
  return tunings;
}

/// For kernels with a thread for each channel.
inline std::vector<Tuning> both_schedules() {
  std::vector<Tuning> tunings = every_team_size();
  std::erase_if(tunings,
                [](const Tuning& tuning) { return tuning.team_size.value_or(2) != (tuning.team_size > 8 ? 128 : 2); });
  return tunings;
}

/// One to compare with.
inline Tuning other_schedule(const Tuning& tuning) {
  return {tuning.schedule == Schedule::lanes ? Schedule::teams : Backend::default_schedule(), {}, {}};
}

using ScheduleTest = testing::TestWithParam<Tuning>;

}  // namespace fedreco

#define FEDRECO_ON_SCHEDULES(Suite, tunings)                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(tunings), \
                           [](const auto& test) { return fedreco::name_of(test.param); })
#define FEDRECO_ON_EVERY_SCHEDULE(Suite) FEDRECO_ON_SCHEDULES(Suite, fedreco::every_schedule())
#define FEDRECO_ON_EVERY_TEAM_SIZE(Suite) FEDRECO_ON_SCHEDULES(Suite, fedreco::every_team_size())
#define FEDRECO_ON_BOTH_SCHEDULES(Suite) FEDRECO_ON_SCHEDULES(Suite, fedreco::both_schedules())
